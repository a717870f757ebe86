"""The files that results go to. They are checked before anything runs, and rewritten as results come in."""

import os
import signal
import sys
from collections.abc import Callable, Mapping

from . import UsageError
from .analysis import Analysis
from .formats import markdown, page, record, spreadsheet, text
from .results import Results

FORMATS: dict[str, Callable[[Analysis], str]] = {
    "json": record.render, "csv": spreadsheet.render, "markdown": markdown.render, "html": page.render}
STANDARD_OUTPUT = "-"
INTERRUPTS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}


def _is_stream(path: str) -> bool:
    """What cannot be written over gets only the final results."""
    return (path == STANDARD_OUTPUT or path.startswith("/dev/")
            or os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path))


def _check(path: str) -> None:
    """Leaves the path as it was."""
    existed = os.path.lexists(path)
    if path == STANDARD_OUTPUT or existed and _is_stream(path) and os.access(path, os.W_OK):
        return
    try:
        open(path, "ab").close()
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}") from error
    if not existed:
        os.unlink(path)


def _write(path: str, contents: str) -> None:
    data = contents.encode(errors="backslashreplace")
    if path == STANDARD_OUTPUT:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
        return
    with open(path, "wb") as file:
        file.write(data)


class Outputs:
    def __init__(self, paths: Mapping[str, str]) -> None:
        """Takes a path for some of FORMATS. The text tables go to standard output, unless one of those does."""
        if len({os.path.realpath(path) for path in paths.values()}) < len(paths):
            raise UsageError("Each format needs a path of its own")
        for path in paths.values():
            _check(path)
        self._renderers = {STANDARD_OUTPUT: text.render} | {path: FORMATS[name] for name, path in paths.items()}

    def save(self, results: Results, is_final: bool) -> bool:
        """Returns whether every file was written. One that fails does not stop the others."""
        is_whole = True
        earlier_mask = signal.pthread_sigmask(signal.SIG_BLOCK, INTERRUPTS)
        try:
            analysis = Analysis(results)
            for path, render in self._renderers.items():
                try:
                    if is_final or not _is_stream(path):
                        _write(path, render(analysis))
                except OSError as error:
                    print(f"kiln-bench: Cannot write {path}: {error.strerror}", file=sys.stderr)
                    is_whole = False
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, earlier_mask)
        return is_whole
