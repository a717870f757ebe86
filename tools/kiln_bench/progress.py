"""Tells the user what is running. A terminal gets one line that changes, and a log gets a line for each step."""

import shutil
import time
from typing import TextIO

from .tables import printable


class Progress:
    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream
        self._total = self._done = 0
        self._start = 0.0

    def begin(self, total_steps: int) -> None:
        self._total, self._start = total_steps, time.monotonic()

    def advance(self) -> None:
        self._done += 1

    def show(self, activity: str) -> None:
        line = f"[{self._done + 1}/{self._total}] {activity}" if self._total else activity
        if self._done:
            seconds = round((time.monotonic() - self._start) / self._done * (self._total - self._done))
            line += f" (about {seconds // 60}:{seconds % 60:02} left)"
        if self._stream and self._stream.isatty():
            self.clear()
            print(printable(line)[:shutil.get_terminal_size().columns - 1], end="", file=self._stream, flush=True)
        else:
            self.tell(line)

    def tell(self, line: str) -> None:
        """Prints a line that stays."""
        if self._stream:
            self.clear()
            print(printable(line), file=self._stream, flush=True)

    def clear(self) -> None:
        if self._stream and self._stream.isatty():
            print("\r\x1b[K", end="", file=self._stream, flush=True)
