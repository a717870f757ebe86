"""Runs one command, and measures it together with the processes that it starts.

Linux counts a parent's memory into the peak of the child that it forks, and Python is as large as a small VM. So a
shell forks the child and leaves, this process adopts it, and the clock starts when the child is told to exec. The
command's own orphans are adopted too, which brings in their processor time.
"""

import contextlib
import ctypes
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
GATE = 'exec 3<&0; { read -r _ <&3 && exec "$@" 3<&-; } & echo $!'
SAMPLE_SECONDS = 0.05


@dataclass
class Outcome:
    status: int | None = None  # None after a timeout, and minus the signal's number after a signal.
    stdout: bytearray = field(default_factory=bytearray)
    stderr: bytearray = field(default_factory=bytearray)
    wall: float = 0
    processor: float = 0
    memory: int = 0
    first_output: float | None = None

    def failure(self) -> str | None:
        if self.status == 0:
            return None
        if self.status is None:
            return f"timed out after {self.wall:.3g} s"
        ending = f"exit status {self.status}" if self.status > 0 else f"killed by signal {-self.status}"
        lines = (self.stderr.strip() or self.stdout.strip()).decode(errors="replace").splitlines()
        return f"{ending}: {' '.join(line.strip() for line in lines[:2])[:300]}" if lines else ending


def _others_memory(group: int, main: int) -> int:
    pages = 0
    for name in os.listdir("/proc"):
        with contextlib.suppress(OSError):
            if name.isdigit() and int(name) != main and os.getpgid(int(name)) == group:
                pages += int(Path("/proc", name, "statm").read_bytes().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE")


def _read_available(pipe: int, into: bytearray) -> bool:
    """Returns whether the pipe is still open."""
    try:
        chunk = os.read(pipe, 1 << 20)
    except BlockingIOError:
        return True
    into += chunk
    return bool(chunk)


def _watch(group: int, main: int, gate: int, pipes: dict[int, bytearray], timeout: float, outcome: Outcome) -> bool:
    """Lets the command start, and returns whether it ended in time."""
    with selectors.DefaultSelector() as selector, open(os.pidfd_open(main), "rb") as ending:
        for source in (ending.fileno(), *pipes):
            selector.register(source, selectors.EVENT_READ)
        next_sample = SAMPLE_SECONDS
        start = time.perf_counter()
        os.write(gate, b"\n")
        while outcome.wall < timeout:
            ready = [key.fd for key, _ in selector.select(min(next_sample, timeout) - outcome.wall)]
            outcome.wall = time.perf_counter() - start
            for pipe in pipes.keys() & ready:
                if not _read_available(pipe, pipes[pipe]):
                    selector.unregister(pipe)
            if outcome.stdout and outcome.first_output is None:
                outcome.first_output = outcome.wall
            if ending.fileno() in ready:
                return True
            if outcome.wall >= next_sample:
                outcome.memory = max(outcome.memory, _others_memory(group, main))
                next_sample = outcome.wall + SAMPLE_SECONDS
    return False


def _end_group(group: int, main: int, outcome: Outcome) -> None:
    """Nothing may work on while the next command is timed."""
    os.kill(main, signal.SIGKILL)  # It may have left the group.
    with contextlib.suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)
    _, status, usage = os.wait4(main, 0)
    outcome.status = os.waitstatus_to_exitcode(status)
    outcome.memory += usage.ru_maxrss * 1024
    with contextlib.suppress(ChildProcessError):
        while True:
            outcome.processor += usage.ru_utime + usage.ru_stime
            _, _, usage = os.wait4(-group, 0)


def run(command: Sequence[str], timeout: float, variables: Mapping[str, str], folder: Path | None = None) -> Outcome:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    outcome = Outcome()
    with subprocess.Popen(["/bin/sh", "-c", GATE, "kiln-bench", *command], cwd=folder, env={**os.environ, **variables},
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0,
                          start_new_session=True) as shell:
        assert shell.stdin and shell.stdout and shell.stderr
        main = int(shell.stdout.readline())
        shell.wait()
        pipes = {shell.stdout.fileno(): outcome.stdout, shell.stderr.fileno(): outcome.stderr}
        try:
            for pipe in pipes:
                os.set_blocking(pipe, False)
            in_time = _watch(shell.pid, main, shell.stdin.fileno(), pipes, timeout, outcome)
        finally:
            _end_group(shell.pid, main, outcome)
        for pipe, output in pipes.items():
            _read_available(pipe, output)
    if not in_time:
        outcome.status = None
    return outcome
