"""What a session has measured. Times are in seconds and memory is in bytes."""

from dataclasses import dataclass, field
from enum import StrEnum


class Mode(StrEnum):
    PEAK = "peak"
    FIRST = "first"
    WARM = "warm"


COMMAND_GROUP = "command"  # That of a Java command line, which is in no suite.
MODE_TITLES = {
    Mode.PEAK: "Peak: the mean of the later half of the rounds, with kiln's cache off",
    Mode.FIRST: "First run: the time from start to exit, with only what `kiln -version` leaves in the cache",
    Mode.WARM: "Warm run: the time from start to exit, after three earlier runs have filled the cache",
}


@dataclass(frozen=True)
class Run:
    """One process that ended well and printed what the others did."""

    wall: float
    processor: float
    memory: int
    first_output: float | None
    rounds: list[float]


@dataclass
class Series:
    """The runs of one program under one set-up."""

    setup: str
    runs: list[Run] = field(default_factory=list)
    problem: str | None = None  # Why it was given up. Its runs then count in no comparison.
    is_skipped: bool = False  # The problem is only that the set-up does not suit this program.


@dataclass
class ProgramResult:
    name: str
    group: str
    series: list[Series]


@dataclass(frozen=True)
class SetupInfo:
    name: str
    command: list[str]
    version: str
    is_reference: bool


@dataclass
class Results:
    mode: Mode
    command: str
    machine: str
    date: str
    setups: list[SetupInfo]
    programs: list[ProgramResult] = field(default_factory=list)
    is_complete: bool = False

    def has_failures(self) -> bool:
        return any(series.problem and not series.is_skipped for program in self.programs for series in program.series)
