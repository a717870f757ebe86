"""Turns runs into figures, speed-ups and their summary."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass

from . import estimates, warmup
from .estimates import Estimate
from .results import Mode, ProgramResult, Results, Run, Series


@dataclass(frozen=True)
class Figures:
    time: Estimate  # What the mode compares: `steady` at peak, and otherwise `wall`.
    wall: Estimate
    processor: Estimate
    memory: Estimate
    start_up: Estimate | None
    warm_up: Estimate | None
    steady: Estimate | None
    unsettled: list[str]  # A reason for each run that never settled.


@dataclass(frozen=True)
class Comparison:
    """A set-up against the fastest reference for the same program."""

    reference: str
    reference_time: Estimate
    speed_up: Estimate
    memory_ratio: Estimate


@dataclass(frozen=True)
class Row:
    program: ProgramResult
    series: Series
    figures: Figures | None
    comparison: Comparison | None


@dataclass(frozen=True)
class Summary:
    """The speed-ups of one set-up over all the programs that gave one."""

    setup: str
    count: int
    by_group: dict[str, Estimate]
    overall: Estimate
    median: float
    worst: float
    worst_program: str
    memory_ratio: Estimate


def _median_of(samples: Iterable[float | None]) -> Estimate | None:
    known = [sample for sample in samples if sample is not None]
    return estimates.median(known) if known else None


def _start_up(run: Run) -> float | None:
    return max(run.wall - sum(run.rounds), 0) if run.rounds else run.first_output


def figures_of(series: Series, mode: Mode) -> Figures | None:
    if not series.runs:
        return None
    rounds = [run.rounds for run in series.runs if run.rounds]
    wall = estimates.median([run.wall for run in series.runs])
    steady = _median_of(map(warmup.steady_round, rounds))
    return Figures(
        time=steady if steady and mode is Mode.PEAK else wall,
        wall=wall,
        processor=estimates.median([run.processor for run in series.runs]),
        memory=estimates.median([run.memory for run in series.runs]),
        start_up=_median_of(map(_start_up, series.runs)),
        warm_up=_median_of(map(warmup.warm_up_time, rounds)),
        steady=steady,
        unsettled=[reason for reason in map(warmup.unsettled_reason, rounds) if reason],
    )


def _program_rows(program: ProgramResult, references: set[str], mode: Mode) -> Iterable[Row]:
    figures = {series.setup: figures_of(series, mode) for series in program.series}
    sound = {series.setup: found for series in program.series
             if not series.problem and (found := figures[series.setup])}
    best = min((name for name in sound if name in references), key=lambda name: sound[name].time.value, default=None)
    for series in program.series:
        comparison = None
        if best and series.setup in sound and series.setup not in references:
            ours, theirs = sound[series.setup], sound[best]
            comparison = Comparison(best, theirs.time, estimates.ratio(theirs.time, ours.time),
                                    estimates.ratio(ours.memory, theirs.memory))
        yield Row(program, series, figures[series.setup], comparison)


def _summarize(setup: str, compared: list[tuple[ProgramResult, Comparison]]) -> Summary:
    groups: dict[str, list[Estimate]] = {}
    for program, comparison in compared:
        groups.setdefault(program.group, []).append(comparison.speed_up)
    speed_ups = [comparison.speed_up for _, comparison in compared]
    worst_program, worst = min(compared, key=lambda pair: pair[1].speed_up.value)
    return Summary(
        setup=setup,
        count=len(compared),
        by_group={group: estimates.geometric_mean(members) for group, members in groups.items()},
        overall=estimates.geometric_mean(speed_ups),
        median=statistics.median(speed_up.value for speed_up in speed_ups),
        worst=worst.speed_up.value,
        worst_program=worst_program.name,
        memory_ratio=estimates.geometric_mean([comparison.memory_ratio for _, comparison in compared]),
    )


class Analysis:
    def __init__(self, results: Results) -> None:
        references = {setup.name for setup in results.setups if setup.is_reference}
        self.results = results
        self.rows = [row for program in results.programs for row in _program_rows(program, references, results.mode)]
        self.summaries: list[Summary] = []
        for setup in results.setups:
            compared = [(row.program, row.comparison) for row in self.rows
                        if row.comparison and row.series.setup == setup.name]
            if compared:
                self.summaries.append(_summarize(setup.name, compared))

    def notes(self) -> list[str]:
        """What a reader must know before trusting the figures."""
        notes = [] if self.results.is_complete else ["The session was cut short. These are the runs that had ended."]
        for row in self.rows:
            subject = f"{row.program.name} under {row.series.setup}"
            if row.series.problem:
                notes.append(f"{subject} {'was skipped' if row.series.is_skipped else 'failed'}: {row.series.problem}")
            elif row.figures and row.figures.unsettled and self.results.mode is Mode.PEAK:
                notes.append(f"{subject} never settled in {len(row.figures.unsettled)} of {len(row.series.runs)} runs: "
                             f"{row.figures.unsettled[0]}. Try more --seconds.")
        # Short runs seldom settle, and the other modes do not depend on it.
        unsettled = sum(len(row.figures.unsettled) for row in self.rows if row.figures)
        if unsettled and self.results.mode is not Mode.PEAK:
            notes.append(f"Runs that never settled: {unsettled}. Their steady rounds are not the peak speed.")
        return notes
