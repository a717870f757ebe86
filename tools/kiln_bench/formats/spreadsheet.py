"""CSV, with a row for each program under each set-up."""

import csv
import io

from ..analysis import Analysis, Row
from ..estimates import Estimate
from ..tables import MEBIBYTES, MILLISECONDS

# The fields of Figures, with the names and units of their columns.
FIGURES = [("start_up", "start_up_ms", MILLISECONDS), ("warm_up", "warm_up_ms", MILLISECONDS),
           ("steady", "steady_ms", MILLISECONDS), ("wall", "wall_ms", MILLISECONDS),
           ("processor", "processor_ms", MILLISECONDS), ("memory", "memory_mib", MEBIBYTES)]


def _text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell


def _interval(estimate: Estimate | None, unit: float = 1) -> list[str]:
    values = (estimate.value, estimate.low, estimate.high) if estimate else (None, None, None)
    return ["" if value is None else f"{value * unit:.6g}" for value in values]


def _cells(row: Row, mode: str) -> list[str]:
    return [_text(row.program.name), _text(row.program.group), _text(row.series.setup), mode, str(len(row.series.runs)),
            str(len(row.figures.unsettled)) if row.figures and row.figures.steady else "",
            *(cell for field, _, unit in FIGURES for cell in _interval(getattr(row.figures, field, None), unit)),
            *_interval(row.comparison.speed_up if row.comparison else None),
            _text(row.comparison.reference if row.comparison else ""), _text(row.series.problem or "")]


def render(analysis: Analysis) -> str:
    figures = [*(column for _, column, _ in FIGURES), "speed_up"]
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(["program", "group", "setup", "mode", "runs", "unsettled_runs",
                     *(name + end for name in figures for end in ("", "_low", "_high")), "reference", "problem"])
    writer.writerows(_cells(row, analysis.results.mode) for row in analysis.rows)
    return output.getvalue()
