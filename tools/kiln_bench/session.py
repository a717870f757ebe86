"""Runs each program under each set-up, in turns, so that a change in the machine's speed falls on all alike."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import UsageError, process
from .programs import Program
from .progress import Progress
from .results import Mode, ProgramResult, Run, Series, SetupInfo
from .setups import Setup
from .transcript import difference, read_transcript

CACHE_FILLING_RUNS = 3
VERSION_TIMEOUT = 60


@dataclass(frozen=True)
class Rules:
    mode: Mode
    jdk: Path
    timeout: float
    runs: int | None = None
    ignored: re.Pattern[str] | None = None


class Vm:
    """A set-up that has been seen to start, with the caches that the mode gives it."""

    def __init__(self, setup: Setup, rules: Rules, scratch: Path) -> None:
        self._setup, self._rules = setup, rules
        folder = Path(tempfile.mkdtemp(dir=scratch))
        self._boot_cache, self._cache, self._aot_cache = folder / "boot", folder / "cache", folder / "program.aot"
        self._boot_cache.mkdir(mode=0o700)
        outcome = process.run([*setup.command, "-version"], VERSION_TIMEOUT, self._variables(self._boot_cache))
        if failure := outcome.failure():
            raise UsageError(f"The set-up '{setup.name}' does not start: {failure}")
        version = ["", *outcome.stderr.decode(errors="replace").strip().splitlines()][-1]
        jdk = re.search(rb'version "(\d+)', outcome.stderr)
        self._jdk = int(jdk[1]) if jdk else None
        self._is_kiln = version.startswith("Kiln")
        self.info = SetupInfo(setup.name, list(setup.command), version, setup.is_reference)

    def _variables(self, cache: Path) -> dict[str, str]:
        return {"JAVA_HOME": str(self._rules.jdk), "KILN_CACHE": "off" if self._rules.mode is Mode.PEAK else str(cache)}

    def _launch(self, program: Program, *options: str) -> process.Outcome:
        return process.run([*self._setup.command, *options, *program.arguments], self._rules.timeout,
                           self._variables(self._cache), program.folder)

    def _forget_program(self) -> None:
        shutil.rmtree(self._cache, ignore_errors=True)
        shutil.copytree(self._boot_cache, self._cache)

    def prepare(self, program: Program, series: Series) -> None:
        """Does the runs that come before the timed ones."""
        self._forget_program()
        if self._jdk and self._jdk < program.oldest_jdk:
            series.problem = f"it needs JDK {program.oldest_jdk} or later"
            series.is_skipped = True
        elif self._setup.trains_aot_cache:
            self._aot_cache.unlink(missing_ok=True)
            failure = self._launch(program, f"-XX:AOTCacheOutput={self._aot_cache}").failure()
            if failure or not self._aot_cache.exists():
                series.problem = f"it wrote no AOT cache, which needs a class path of jars ({failure or 'no error'})"
                series.is_skipped = True
        elif self._is_kiln and self._rules.mode is Mode.WARM:
            for _ in range(CACHE_FILLING_RUNS):
                series.problem = series.problem or self._launch(program).failure()

    def run(self, program: Program) -> process.Outcome:
        if self._rules.mode is Mode.FIRST:
            self._forget_program()
        if self._setup.trains_aot_cache:
            return self._launch(program, f"-XX:AOTCache={self._aot_cache}", "-Xlog:disable")
        return self._launch(program)


class Contest:
    """One program under all the set-ups. `result` grows with each run, so an interruption loses none."""

    def __init__(self, program: Program, vms: Sequence[Vm], rules: Rules) -> None:
        self._program, self._vms, self._rules = program, vms, rules
        self._expected: tuple[list[str], str] | None = None  # The first answer, and whose it was.
        self.turns = rules.runs or program.runs
        self.result = ProgramResult(program.name, program.group,
                                    [Series(vm.info.name, problem=program.problem) for vm in vms])

    def _record(self, series: Series, outcome: process.Outcome) -> None:
        series.problem = outcome.failure()
        if series.problem:
            return
        transcript = read_transcript(bytes(outcome.stdout), self._rules.ignored)
        if self._rules.mode is Mode.PEAK and not transcript.rounds:
            series.problem = "it ended without reporting rounds, perhaps by System.exit. `first` times a whole run."
            return
        answer, source = self._expected = self._expected or (transcript.answer, series.setup)
        series.problem = difference(transcript.answer, answer, "its first run" if source == series.setup else source)
        if not series.problem:
            series.runs.append(Run(outcome.wall, outcome.processor, outcome.memory, outcome.first_output,
                                   transcript.rounds))

    def run(self, progress: Progress) -> None:
        entrants = list(zip(self._vms, self.result.series))
        for vm, series in entrants:
            if not series.problem:
                if self._rules.mode is Mode.WARM:
                    progress.show(f"{self._program.name} under {series.setup}, filling its cache")
                vm.prepare(self._program, series)
        for turn in range(self.turns):
            # The references come first at the first turn, so theirs is the expected answer.
            first = turn % len(entrants)
            for vm, series in entrants[first:] + entrants[:first]:
                if not series.problem:
                    progress.show(f"{self._program.name} under {series.setup}, run {turn + 1} of {self.turns}")
                    self._record(series, vm.run(self._program))
                    if series.problem:
                        progress.tell(f"{self._program.name} under {series.setup} failed: {series.problem}")
                progress.advance()
