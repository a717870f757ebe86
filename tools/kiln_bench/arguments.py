"""Reads the command line."""

import argparse
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .outputs import FORMATS
from .programs import Inputs
from .results import Mode

USAGE = """\
%(prog)s [peak|first|warm] [OPTIONS] SUITE...
       %(prog)s [peak|first|warm] [OPTIONS] -- JAVA ARGUMENTS...
       %(prog)s show [OUTPUTS] RESULTS.json"""
DESCRIPTION = """\
Times Java programs under several set-ups, in turns, and checks that their outputs agree.

  peak   the speed once warm, with kiln's cache off (the default for suites)
  first  a whole first run (the default for a command line)
  warm   a whole run, after earlier ones have filled the caches
  show   writes saved results again

A suite is kernels, apps, services, interfaces, startup, or a folder of the same form."""
EPILOG = """\
A SETUP is '[NAME=]VM [JAVA OPTIONS]'. The VM is kiln, interpreter, tier1, llvm, hotspot (several
strong set-ups), hotspot17 and the like, a launcher, or a JDK's folder.

examples:
  kiln-bench peak kernels --only arrays --html arrays.html
  kiln-bench -s interpreter -s tier1 -s kiln peak -- -cp app.jar Main
  kiln-bench warm -s 'small=kiln -Xmx64m' -a hotspot17 -- -jar app.jar"""


@dataclass(frozen=True)
class Arguments:
    inputs: Inputs
    suites: list[str]
    java_command: list[str]
    saved: Path | None  # For `show`.
    setups: list[str]
    references: list[str]
    kiln: Path | None
    jdk: Path | None
    hotspots: list[Path]
    runs: int | None
    timeout: float
    ignored: re.Pattern[str] | None
    outputs: dict[str, str]
    is_quiet: bool


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above zero")
    return int(text)


def _seconds(text: str) -> float:
    try:
        if 0 < (seconds := float(text.removesuffix("s"))) < math.inf:
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"'{text}' is not a number of seconds above zero")


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"'{text}' is not a regular expression: {error}") from error


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("kiln-bench", USAGE, DESCRIPTION, EPILOG, allow_abbrev=False,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    add = parser.add_argument_group("set-ups").add_argument
    add("-s", "--setup", action="append", default=[], help="a set-up to time; may be repeated (default: kiln)")
    add("-a", "--against", action="append", default=[], metavar="SETUP",
        help="a reference, of which the fastest counts (default: the first --setup, or else hotspot)")
    add("--kiln", type=Path, metavar="PATH", help="kiln's launcher (default: the one beside this program)")
    add("--jdk", type=Path, metavar="DIR", help="the JDK for kiln and javac (default: JAVA_HOME, or that of java)")
    add("--hotspot", type=Path, action="append", default=[], metavar="DIR",
        help="a JDK for the hotspot set-ups; may be repeated (default: those in /usr/lib/jvm)")
    add = parser.add_argument_group("runs").add_argument
    add("--only", type=_pattern, metavar="REGEX", help="only the programs whose name or group matches")
    add("--scale", type=_count, default=1, metavar="N", help="the size of a workload's input (default: 1)")
    add("--seed", type=int, default=1, metavar="N", help="the seed of a workload's input (default: 1)")
    add("--runs", type=_count, metavar="N",
        help="processes for each set-up (default: 3; 5 for a command; 15 for startup)")
    add("--seconds", type=_seconds, metavar="S",
        help="of rounds in a run (default at peak: 3; 20 for apps; 15 for load)")
    add("--rounds", type=_count, metavar="N", help="of a workload in a run, in place of --seconds or its own number")
    add("--timeout", type=_seconds, default=600, metavar="S", help="the longest that a run may take (default: 600)")
    add("--ignore", type=_pattern, metavar="REGEX", help="lines of output that need not agree; '^' is all of them")
    add = parser.add_argument_group("outputs, where - is standard output").add_argument
    for name in FORMATS:
        add(f"--{name}", metavar="FILE")
    add("-q", "--quiet", action="store_true", help="show no progress")
    return parser


def _join_setups(words: Sequence[str]) -> list[str]:
    """argparse would take a set-up such as -Xint for an option of its own."""
    long_names = {"-s": "--setup", "--setup": "--setup", "-a": "--against", "--against": "--against"}
    rest = iter(words)
    return [f"{long_names[word]}={value}" if word in long_names and (value := next(rest, None)) is not None else word
            for word in rest]


def parse_arguments(words: Sequence[str]) -> Arguments:
    split = words.index("--") if "--" in words else len(words)
    java_command = list(words[split + 1:])
    if java_command and Path(java_command[0]).name in ("java", "kiln"):
        del java_command[0]
    parser = _parser()
    given = parser.parse_intermixed_args(_join_setups(words[:split]))
    suites: list[str] = given.words
    verb = suites.pop(0) if suites and suites[0] in (*Mode, "show") else Mode.PEAK if suites else Mode.FIRST
    if verb == "show" and (len(suites) != 1 or java_command):
        parser.error("show takes one file that --json wrote")
    if not suites and not java_command:
        parser.error("name a suite, or give Java's arguments after --")
    if given.seconds and given.rounds:
        parser.error("give --seconds or --rounds, not both")
    mode = Mode.PEAK if verb == "show" else Mode(verb)
    return Arguments(
        inputs=Inputs(mode, given.scale, given.seed, given.seconds, given.rounds, given.only),
        suites=suites, java_command=java_command, saved=Path(suites[0]) if verb == "show" else None,
        setups=given.setup, references=given.against, kiln=given.kiln, jdk=given.jdk, hotspots=given.hotspot,
        runs=given.runs, timeout=given.timeout, ignored=given.ignore, is_quiet=given.quiet,
        outputs={name: path for name in FORMATS if (path := getattr(given, name)) is not None})
