"""Tables to paste into documents."""

import re

from ..analysis import Analysis
from ..results import MODE_TITLES
from ..tables import LEGEND, Table, all_tables, printable


def _escape(text: str) -> str:
    return re.sub(r"[\\`*_|<>\[\]&~]", r"\\\g<0>", printable(text))


def _lay_out(table: Table) -> str:
    rule = "|".join("---" if index in table.text_columns else "--:" for index in range(len(table.header)))
    lines = [f"| {' | '.join(map(_escape, row))} |" for row in (table.header, *table.rows)]
    return "\n".join([f"### {_escape(table.title)}", "", lines[0], f"|{rule}|", *lines[1:]])


def render(analysis: Analysis) -> str:
    results = analysis.results
    parts = [f"## {MODE_TITLES[results.mode]}", f"    {printable(results.command)}",
             _escape(f"{results.machine}, {results.date}. {LEGEND}"), *map(_lay_out, all_tables(analysis)),
             "\n".join(f"- {_escape(note)}" for note in analysis.notes())]
    return "\n\n".join(filter(None, parts)) + "\n"
