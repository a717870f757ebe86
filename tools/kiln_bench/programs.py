"""The programs to time: a Java command line, or what a suite's folder holds."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from . import UsageError
from .java_command import split_command
from .results import COMMAND_GROUP, Mode
from .setups import OLDEST_JDK, jdk_version
from .workloads import Workload, read_workloads

PEAK_SECONDS = {"apps": 20.0, "load": 15.0}
USUAL_PEAK_SECONDS = 3.0
# A short program's time is noisy, and cheap to take again.
RUNS_OF_WORKLOAD, RUNS_OF_COMMAND, RUNS_OF_SHORT_PROGRAM = 3, 5, 15


@dataclass(frozen=True)
class Program:
    name: str
    group: str
    arguments: tuple[str, ...]
    runs: int
    folder: Path | None = None  # To run in, if not the user's.
    problem: str | None = None  # Why it cannot run.
    oldest_jdk: int = OLDEST_JDK


@dataclass(frozen=True)
class Inputs:
    """What the command line says about the programs."""

    mode: Mode
    scale: int = 1
    seed: int = 1
    seconds: float | None = None
    rounds: int | None = None
    only: re.Pattern[str] | None = None


class Catalogue:
    """Finds programs, and compiles them into `scratch`."""

    def __init__(self, inputs: Inputs, bench: Path, jdk: Path, scratch: Path) -> None:
        self._inputs, self._bench, self._jdk, self._scratch = inputs, bench, jdk, scratch

    def of_command(self, words: Sequence[str]) -> Program:
        name = os.path.basename(split_command(words).main)
        return Program(name, COMMAND_GROUP, self._arguments_for_mode(words), RUNS_OF_COMMAND)

    def of_suite(self, name: str) -> list[Program]:
        suites = sorted(path.name for path in self._bench.glob("*") if path.name != "harness")
        folder = (self._bench / name if name in suites else Path(name)).resolve()
        if not any(folder.glob("*.java")):
            raise UsageError(f"'{name}' is not a suite. Give a folder of Java files, or one of: {', '.join(suites)}. "
                             "A Java command line goes after --.")
        return list(self._workloads(folder) if (folder / "workloads.tsv").exists() else self._plain_programs(folder))

    def _is_wanted(self, name: str, group: str) -> bool:
        only = self._inputs.only
        return not only or bool(only.search(name) or only.search(group))

    def _compile(self, sources: Sequence[Path], jars: Sequence[str] = (), release: int = OLDEST_JDK) -> str:
        """Makes a jar, because HotSpot caches no class from a folder."""
        classes = tempfile.mkdtemp(dir=self._scratch)
        javac = self._jdk / "bin/javac"
        if not javac.exists():
            raise UsageError(f"{self._jdk} has no javac. Install the whole JDK, or use --jdk.")
        done = subprocess.run([javac, "-J-XX:TieredStopAtLevel=1", "-g", "-nowarn", "-proc:none", "-encoding", "UTF-8",
                               "--release", str(release), "-cp", ":".join([classes, *jars]), "-d", classes, *sources],
                              capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise UsageError(f"Cannot compile the programs in {sources[0].parent}:\n{done.stderr.rstrip()}")
        return shutil.make_archive(classes, "zip", classes)

    @cached_property
    def _repeater(self) -> str:
        return self._compile([Path(__file__).with_name("Repeat.java")])

    def _arguments_for_mode(self, words: Sequence[str]) -> tuple[str, ...]:
        if self._inputs.mode is not Mode.PEAK:
            return tuple(words)
        command = split_command(words)
        if command.kind not in ("class", "jar"):
            raise UsageError("To find the peak, the command line itself must name a main class or a jar. "
                             "`first` and `warm` take any command line, and a folder of source files is a suite.")
        return (*command.options, "-cp", f"{command.class_path}:{self._repeater}", "kiln_bench.Repeat",
                str(self._inputs.seconds or USUAL_PEAK_SECONDS), command.kind, command.main, *command.arguments)

    def _plain_programs(self, folder: Path) -> Iterator[Program]:
        runs = RUNS_OF_WORKLOAD if self._inputs.mode is Mode.PEAK else RUNS_OF_SHORT_PROGRAM
        for source in sorted(folder.glob("*.java")):
            if self._is_wanted(source.stem, folder.name):
                flags = re.match(r"// flags: (.*)", source.read_text(encoding="utf-8-sig", errors="replace"))
                words = [*(flags[1].split() if flags else []), "-cp", self._compile([source]), source.stem]
                yield Program(source.stem, folder.name, self._arguments_for_mode(words), runs, self._scratch)

    def _length(self, workload: Workload) -> str:
        if self._inputs.rounds:
            return str(self._inputs.rounds)
        if self._inputs.seconds or self._inputs.mode is Mode.PEAK:
            return f"{self._inputs.seconds or PEAK_SECONDS.get(workload.group, USUAL_PEAK_SECONDS)}s"
        return str(workload.rounds)

    def _native_options(self, folder: Path) -> list[str]:
        """Builds each NAME.c into libNAME.so, and returns the options that let the workloads load those."""
        sources = sorted(folder.glob("*.c"))
        if not sources:
            return []
        if not shutil.which("cc"):
            raise UsageError(f"The workloads in {folder} need a C compiler, named cc.")
        libraries = tempfile.mkdtemp(dir=self._scratch)
        for source in sources:
            done = subprocess.run(["cc", "-O2", "-shared", "-fPIC", f"-I{self._jdk}/include",
                                   f"-I{self._jdk}/include/linux", "-o", f"{libraries}/lib{source.stem}.so", source],
                                  capture_output=True, text=True, errors="replace")
            if done.returncode:
                raise UsageError(f"Cannot compile {source}:\n{done.stderr.rstrip()}")
        return [f"-Djava.library.path={libraries}", "--enable-native-access=ALL-UNNAMED"]

    def _problem(self, workload: Workload, folder: Path) -> str | None:
        if missing := workload.missing_jar():
            return f"{missing} is missing. Install the packages in {folder / 'packages.txt'}."
        if workload.oldest_jdk > max(jdk_version(self._jdk), OLDEST_JDK):
            return f"it needs JDK {workload.oldest_jdk} or later. Name one with --jdk."
        return None

    def _compile_workloads(self, workloads: Sequence[Workload], folder: Path, release: int) -> str:
        sources = [*(folder / f"{each.name}.java" for each in workloads), *sorted(self._bench.glob("harness/*.java"))]
        return self._compile(sources, [jar for each in workloads for jar in each.jars], release)

    def _workloads(self, folder: Path) -> Iterator[Program]:
        wanted = [each for each in read_workloads(folder / "workloads.tsv") if self._is_wanted(each.name, each.group)]
        ready = [each for each in wanted if not self._problem(each, folder)]
        classes = {jdk: self._compile_workloads([each for each in ready if each.oldest_jdk == jdk], folder, jdk)
                   for jdk in {each.oldest_jdk for each in ready}}
        options = self._native_options(folder) if ready else []
        for each in wanted:
            arguments = (*options, "-cp", ":".join([classes.get(each.oldest_jdk, ""), *each.jars]), "Harness",
                         each.name, str(self._inputs.scale), str(self._inputs.seed), self._length(each))
            yield Program(each.name, each.group, arguments, RUNS_OF_WORKLOAD, self._scratch,
                          self._problem(each, folder), each.oldest_jdk)
