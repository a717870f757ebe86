"""Reads a suite's workloads.tsv."""

import csv
import os
from dataclasses import dataclass
from pathlib import Path

from . import UsageError
from .setups import OLDEST_JDK

COLUMNS = ["name", "group", "rounds", "jars"]


@dataclass(frozen=True)
class Workload:
    name: str
    group: str
    rounds: int
    jars: tuple[str, ...]
    oldest_jdk: int = OLDEST_JDK

    def missing_jar(self) -> str | None:
        return next((jar for jar in self.jars if not os.path.exists(jar)), None)


def read_workloads(path: Path) -> list[Workload]:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        reader = csv.reader(file, delimiter="\t")
        lines = [(reader.line_num, [cell.strip() for cell in row]) for row in reader if "".join(row).strip()]
    header = [name.lower() for name in lines[0][1]] if lines else []
    if not set(COLUMNS) <= set(header):
        raise UsageError(f"{path} must start with the columns {', '.join(COLUMNS)}, separated by tabs")
    workloads = []
    for number, cells in lines[1:]:
        name, group, rounds, jars, jdk = (dict(zip(header, cells)).get(column, "") for column in (*COLUMNS, "jdk"))
        if not name or not rounds.isdecimal():
            raise UsageError(f"{path}, line {number}: expected a name, a group and a number of rounds")
        if jdk not in ("", "-") and not jdk.isdecimal():
            raise UsageError(f"{path}, line {number}: expected a JDK's version, such as 21")
        paths = tuple(str(path.parent / jar) for jar in jars.split(":") if jar not in ("", "-"))
        workloads.append(Workload(name, group, int(rounds), paths, int(jdk) if jdk.isdecimal() else OLDEST_JDK))
    return workloads
