"""Arranges the figures in tables of strings, which the text, Markdown and HTML formats then lay out."""

import math
from dataclasses import dataclass

from .analysis import Analysis, Row, Summary
from .estimates import Estimate

MILLISECONDS, MEBIBYTES = 1e3, 1 / 2**20
LEGEND = ("Each figure is the median of the runs, ± its 95% confidence interval. A speed-up is the fastest reference's "
          "time divided by the set-up's. ~ marks rounds that never settled.")


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    text_columns: set[int]  # The others hold numbers.


def printable(text: str) -> str:
    """Keeps a user's text on one line, and out of the terminal's controls."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def number(value: float) -> str:
    """At least two significant digits, and never an exponent."""
    if value >= 100 or value <= 0:
        return f"{value:,.0f}"
    return f"{value:.{max(1, 1 - math.floor(math.log10(value)))}f}"


def _margin(estimate: Estimate) -> str:
    return "" if estimate.relative_margin is None else f" ±{estimate.relative_margin:.0%}"


def _amount(estimate: Estimate | None, unit: float) -> str:
    return number(estimate.value * unit) + _margin(estimate) if estimate else ""


def factor(estimate: Estimate) -> str:
    return f"{estimate.value:.2f}x{_margin(estimate)}"


def _state(row: Row) -> str:
    return "skipped" if row.series.is_skipped else "failed" if row.series.problem else ""


def _detail_row(row: Row) -> list[str]:
    names = [row.program.name, row.series.setup, f"{len(row.series.runs)} {_state(row)}".rstrip()]
    figures = row.figures
    if not figures:
        return names + [""] * 6
    return [*names, _amount(figures.start_up, MILLISECONDS), _amount(figures.warm_up, MILLISECONDS),
            "~" * bool(figures.unsettled) + _amount(figures.steady, MILLISECONDS), _amount(figures.wall, MILLISECONDS),
            _amount(figures.processor, MILLISECONDS), _amount(figures.memory, MEBIBYTES)]


def details(analysis: Analysis) -> Table:
    header = ["Program", "Set-up", "Runs", "Start-up ms", "Warm-up ms", "Steady round ms", "Whole run ms",
              "Processor ms", "Memory MiB"]
    return Table("Every set-up", header, [_detail_row(row) for row in analysis.rows], {0, 1})


def _comparison_row(row: Row) -> list[str]:
    names = [row.program.name, row.program.group]
    if not row.comparison or not row.figures:
        return [*names, _state(row), "", "", "", ""]
    return [*names, _amount(row.figures.time, MILLISECONDS), _amount(row.comparison.reference_time, MILLISECONDS),
            row.comparison.reference, factor(row.comparison.speed_up), factor(row.comparison.memory_ratio)]


def _summary_rows(summary: Summary) -> list[list[str]]:
    def line(label: str, group: str, speed_up: str, memory: str = "") -> list[str]:
        return [label, group, "", "", "", speed_up, memory]

    groups = summary.by_group if len(summary.by_group) > 1 else {}
    return [*(line("Geometric mean", group, factor(mean)) for group, mean in groups.items()),
            line("Geometric mean", f"all {summary.count}", factor(summary.overall), factor(summary.memory_ratio)),
            line("Median", "", f"{summary.median:.2f}x"),
            line("Worst", summary.worst_program, f"{summary.worst:.2f}x")]


def comparison(analysis: Analysis, summary: Summary) -> Table:
    header = ["Program", "Group", f"{summary.setup} ms", "Reference ms", "Its set-up", "Speed-up", "Memory"]
    rows = [_comparison_row(row) for row in analysis.rows if row.series.setup == summary.setup]
    return Table(f"{summary.setup} against the fastest reference", header,
                 rows + (_summary_rows(summary) if summary.count > 1 else []), {0, 1, 4})


def all_tables(analysis: Analysis) -> list[Table]:
    return [details(analysis), *(comparison(analysis, summary) for summary in analysis.summaries)]
