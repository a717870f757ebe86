"""JSON, which holds every run as well as the figures, so that the other formats can be made from it later."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .. import UsageError
from ..analysis import Analysis
from ..results import Mode, ProgramResult, Results, Run, Series, SetupInfo

FORMAT_VERSION = 1


def render(analysis: Analysis) -> str:
    record: dict[str, Any] = {"format": FORMAT_VERSION, **asdict(analysis.results)}
    every_series = (series for program in record["programs"] for series in program["series"])
    for series, row in zip(every_series, analysis.rows):
        series["figures"] = asdict(row.figures) if row.figures else None
        series["comparison"] = asdict(row.comparison) if row.comparison else None
    return json.dumps({**record, "summaries": list(map(asdict, analysis.summaries)), "notes": analysis.notes()}) + "\n"


def load(path: Path) -> Results:
    try:
        record = json.loads(path.read_bytes())
        if record["format"] != FORMAT_VERSION:
            raise UsageError(f"{path} has format {record['format']}, and this kiln-bench reads {FORMAT_VERSION}")
        programs = [ProgramResult(program["name"], program["group"], [
            Series(series["setup"], [Run(**run) for run in series["runs"]], series["problem"], series["is_skipped"])
            for series in program["series"]]) for program in record["programs"]]
        return Results(Mode(record["mode"]), record["command"], record["machine"], record["date"],
                       [SetupInfo(**setup) for setup in record["setups"]], programs, record["is_complete"])
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise UsageError(f"{path} is not a file that kiln-bench --json wrote ({error})") from error
