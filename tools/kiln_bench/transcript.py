"""Separates what a program printed into its answer and its round times, and compares answers."""

import re
from dataclasses import dataclass
from itertools import zip_longest

ROUNDS_LINE = re.compile(r"times_ns [\d ]+")


@dataclass(frozen=True)
class Transcript:
    answer: list[str]
    rounds: list[float]


def read_transcript(stdout: bytes, ignored: re.Pattern[str] | None) -> Transcript:
    transcript = Transcript([], [])
    for line in stdout.decode(errors="backslashreplace").splitlines():
        if ROUNDS_LINE.fullmatch(line):
            # A round that was too short for the clock still took some time.
            transcript.rounds.extend(max(int(word), 1) / 1e9 for word in line.split()[1:])
        elif not (ignored and ignored.search(line)):
            transcript.answer.append(line)
    return transcript


def difference(answer: list[str], expected: list[str], source: str) -> str | None:
    def show(line: str | None) -> str:
        return "nothing" if line is None else repr(line[:100])

    for number, (ours, theirs) in enumerate(zip_longest(answer, expected), 1):
        if ours != theirs:
            return (f"its output differs at line {number}: {show(ours)}, where {source} printed {show(theirs)}. "
                    "--ignore leaves out lines that may vary.")
    return None
