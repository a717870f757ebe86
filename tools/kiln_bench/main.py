"""The kiln-bench command."""

import os
import re
import shlex
import signal
import sys
import tempfile
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from . import UsageError
from .arguments import Arguments, parse_arguments
from .formats import record
from .outputs import INTERRUPTS, Outputs
from .programs import Catalogue, Program
from .progress import Progress
from .results import Results
from .session import Contest, Rules, Vm
from .setups import choose_setups, find_installation

FAILED, MISUSED, INTERRUPTED = 1, 2, 130


def _describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{model[1] if model else 'x86-64'}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB"


def _find_programs(arguments: Arguments, catalogue: Catalogue, progress: Progress) -> list[Program]:
    programs = [catalogue.of_command(arguments.java_command)] if arguments.java_command else []
    for suite in arguments.suites:
        progress.show(f"Compiling {suite}")
        programs += catalogue.of_suite(suite)
    if not programs:
        raise UsageError("No program's name or group matches --only")
    return programs


def _measure(arguments: Arguments, command: str, prefix: Path, outputs: Outputs, progress: Progress) -> Results:
    mode = arguments.inputs.mode
    installation = find_installation(arguments.kiln or prefix / "bin/kiln", arguments.jdk, arguments.hotspots)
    setups = choose_setups(arguments.setups, arguments.references, mode, installation)
    rules = Rules(mode, installation.jdk, arguments.timeout, arguments.runs, arguments.ignored)
    with tempfile.TemporaryDirectory(prefix="kiln-bench-") as scratch:
        vms = [Vm(setup, rules, Path(scratch)) for setup in setups]
        catalogue = Catalogue(arguments.inputs, prefix / "share/kiln/bench", installation.jdk, Path(scratch))
        contests = [Contest(program, vms, rules) for program in _find_programs(arguments, catalogue, progress)]
        results = Results(mode, command, _describe_machine(), date.today().isoformat(), [vm.info for vm in vms])
        progress.begin(len(vms) * sum(contest.turns for contest in contests))
        try:
            for contest in contests:
                results.programs.append(contest.result)
                contest.run(progress)
                outputs.save(results, is_final=False)
            results.is_complete = True
        except KeyboardInterrupt:
            # Files from an earlier session are worth more than nothing.
            if not any(series.runs for program in results.programs for series in program.series):
                raise
            signal.pthread_sigmask(signal.SIG_BLOCK, INTERRUPTS)
    return results


def main(words: Sequence[str], prefix: Path) -> int:
    """`prefix` is the folder that has bin/kiln and share/kiln. Returns the exit status."""
    arguments = parse_arguments(words)
    progress = Progress(None if arguments.is_quiet else sys.stderr)
    for number in INTERRUPTS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    try:
        outputs = Outputs(arguments.outputs)
        if arguments.saved:
            return 0 if outputs.save(record.load(arguments.saved), is_final=True) else FAILED
        try:
            results = _measure(arguments, shlex.join(["kiln-bench", *words]), prefix, outputs, progress)
        finally:
            progress.clear()
        is_saved = outputs.save(results, is_final=True)
    except UsageError as error:
        print(f"kiln-bench: {error}", file=sys.stderr)
        return MISUSED
    except KeyboardInterrupt:
        return INTERRUPTED
    if not results.is_complete:
        return INTERRUPTED
    return 0 if is_saved and not results.has_failures() else FAILED
