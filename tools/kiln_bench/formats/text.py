"""Tables for a terminal."""

from ..analysis import Analysis
from ..results import COMMAND_GROUP, MODE_TITLES
from ..tables import LEGEND, Table, all_tables, printable

NO_ROUNDS = "The program reported no rounds, so it has no warm-up or steady round. `kiln-bench peak` finds those."


def _lacks_rounds(analysis: Analysis) -> bool:
    return any(row.program.group == COMMAND_GROUP and row.figures and not row.figures.steady for row in analysis.rows)


def _lay_out(table: Table) -> str:
    rows = [[printable(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    rows.insert(1, ["-" * width for width in widths])
    lines = ["  ".join(cell.ljust(width) if index in table.text_columns else cell.rjust(width)
                       for index, (cell, width) in enumerate(zip(row, widths))).rstrip() for row in rows]
    return "\n".join([printable(table.title), *lines])


def render(analysis: Analysis) -> str:
    parts = [MODE_TITLES[analysis.results.mode], *map(_lay_out, all_tables(analysis)), LEGEND,
             NO_ROUNDS if _lacks_rounds(analysis) else "", "\n".join(map(printable, analysis.notes()))]
    return "\n\n".join(filter(None, parts)) + "\n"
