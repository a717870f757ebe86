"""One HTML page that needs no script and no other file."""

import shlex
from html import escape
from pathlib import Path

from .. import tables
from ..analysis import Analysis, Summary
from ..results import MODE_TITLES, Results
from ..tables import Table
from . import charts

MOST_OPEN_NOTES = 8


def _table(table: Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}{'' if index in table.text_columns else ' class=number'}>{escape(cell)}</{tag}>"
                                for index, cell in enumerate(cells)) + "</tr>"

    body = "".join(row(cells, "td") for cells in table.rows)
    return (f'<div class="wide" tabindex="0" role="region" aria-label="{escape(table.title)}"><table>'
            f'<thead>{row(table.header, "th")}</thead>{body}</table></div>')


def _notes(notes: list[str]) -> str:
    if not notes:
        return ""
    return (f'<details class="notes"{" open" * (len(notes) <= MOST_OPEN_NOTES)}>'
            f"<summary>Failures and runs that never settled ({len(notes)})</summary>"
            f'<ul>{"".join(f"<li>{escape(note)}</li>" for note in notes)}</ul></details>')


def _comparison(analysis: Analysis, summary: Summary) -> str:
    index = [setup.name for setup in analysis.results.setups].index(summary.setup)
    speed_ups = [(row.program.name, row.comparison.speed_up) for row in analysis.rows
                 if row.comparison and row.series.setup == summary.setup]
    table = tables.comparison(analysis, summary)
    return (f"<h2>{escape(table.title)}: {tables.factor(summary.overall)}</h2>"
            f'<div class="bars">{charts.speed_up_bars(summary.setup, index, speed_ups)}</div>{_table(table)}')


def _curves(results: Results) -> str:
    figures = [f"<figure><figcaption>{escape(program.name)}</figcaption>"
               f"{charts.warm_up_curves(program.name, [(each.setup, each.runs) for each in program.series])}</figure>"
               for program in results.programs if any(run.rounds for each in program.series for run in each.runs)]
    if not figures:
        return "<h2>Warm-up</h2><p>No program reported rounds. <code>kiln-bench peak</code> makes rounds of any.</p>"
    keys = "".join(f'<span><svg viewBox="0 0 32 8" aria-hidden="true"><path class="curve s{index % charts.COLOURS}" '
                   f'd="M0 4H32"/></svg>{escape(setup.name)}</span>' for index, setup in enumerate(results.setups))
    return ("<h2>Warm-up</h2><p>Each line is one run, and lower is faster. Both axes are logarithmic.</p>"
            f'<section><p class="keys">{keys}</p><div class="curves">{"".join(figures)}</div></section>')


def _setups(results: Results) -> Table:
    rows = [[setup.name, "yes" if setup.is_reference else "", shlex.join(setup.command), setup.version]
            for setup in results.setups]
    return Table("Set-ups", ["Set-up", "Reference", "Command", "VM"], rows, {0, 1, 2, 3})


def render(analysis: Analysis) -> str:
    results = analysis.results
    heading, _, method = MODE_TITLES[results.mode].replace("`", "").partition(": ")
    return "\n".join([
        '<!DOCTYPE html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
        f"<title>kiln-bench: {heading}</title><style>{Path(__file__).with_name('page.css').read_text()}</style><main>",
        f"<h1>{heading}</h1><p>Set-ups are compared by {escape(method)}. "
        f"{escape(tables.LEGEND)}</p>",
        f'<p class="source"><code>{escape(results.command)}</code><br>'
        f'{escape(results.machine)}, {escape(results.date)}</p>',
        _notes(analysis.notes()),
        *(_comparison(analysis, summary) for summary in analysis.summaries),
        _curves(results),
        *(f"<h2>{table.title}</h2>{_table(table)}" for table in (tables.details(analysis), _setups(results))),
        "</main></html>\n"])
