"""The JVMs and options to compare, from their descriptions on the command line."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from . import UsageError
from .results import Mode

KILN_PRESETS: dict[str, tuple[str, ...]] = {
    "kiln": (),
    "interpreter": ("-Xint",),
    "tier1": ("-XX:TieredStopAtLevel=1",),
    "llvm": ("-XX:-TieredCompilation",),
}
JDK_FOLDER = Path("/usr/lib/jvm")
OLDEST_JDK = 17
FIRST_JDK_WITH_AOT_TRAINING = 25


@dataclass(frozen=True)
class Setup:
    name: str
    command: tuple[str, ...]
    is_reference: bool = False
    trains_aot_cache: bool = False


@dataclass(frozen=True)
class Installation:
    kiln: Path
    jdk: Path  # The one that kiln runs on, and that compiles the workloads.
    hotspots: dict[int, Path]  # By version, oldest first.


def jdk_version(home: Path) -> int:
    """Zero for a folder that is not a JDK."""
    try:
        found = re.search(rb'^JAVA_VERSION="(\d+)', (home / "release").read_bytes(), re.MULTILINE)
    except OSError:
        return 0
    return int(found[1]) if found else 0


def find_installation(kiln: Path, jdk: Path | None, hotspots: Sequence[Path]) -> Installation:
    if jdk is None:
        java = shutil.which("java")
        home = os.environ.get("JAVA_HOME") or java and Path(java).resolve().parent.parent
        if not home:
            raise UsageError("No JDK found. Set JAVA_HOME, or use --jdk.")
        jdk = Path(home)
    for named in (jdk, *hotspots):
        if jdk_version(named) < OLDEST_JDK:
            raise UsageError(f"{named} is not a JDK of version {OLDEST_JDK} or later")
    candidates = hotspots or [home for home in (*sorted(JDK_FOLDER.glob("*")), jdk)
                              if jdk_version(home) >= OLDEST_JDK and not (home / "lib/server/kiln-llvm").exists()]
    by_version = {jdk_version(home): home.resolve() for home in candidates}
    if len(by_version) < len({home.resolve() for home in hotspots}):
        raise UsageError("--hotspot takes one JDK of each version. Give another as a reference, with -a DIR.")
    return Installation(kiln.absolute(), jdk.resolve(), dict(sorted(by_version.items())))


def _hotspot_setups(mode: Mode, hotspots: dict[int, Path]) -> list[Setup]:
    """Those of which one is likely to be the fastest in this mode."""
    if not hotspots:
        raise UsageError(f"No HotSpot JDK in {JDK_FOLDER}. Name one with --hotspot.")
    plain = [Setup(f"HotSpot {version}", (str(home / "bin/java"),)) for version, home in hotspots.items()]
    newest = plain[-1]
    if mode is Mode.PEAK:
        throughput = ("-XX:+UseParallelGC", "-XX:+UseTransparentHugePages")
        return [*(Setup(f"{each.name} Parallel", each.command + throughput) for each in plain),
                Setup(f"{newest.name} G1", (*newest.command, "-XX:+UseG1GC"))]
    if mode is Mode.WARM and max(hotspots) >= FIRST_JDK_WITH_AOT_TRAINING:
        return [*plain, Setup(f"{newest.name} AOT", newest.command, trains_aot_cache=True)]
    return plain


def _setups_of_vm(vm: str, mode: Mode, installation: Installation) -> list[Setup]:
    if vm in KILN_PRESETS:
        return [Setup(vm, (str(installation.kiln), *KILN_PRESETS[vm]))]
    if vm == "hotspot":
        return _hotspot_setups(mode, installation.hotspots)
    for version, home in installation.hotspots.items():
        if vm == f"hotspot{version}":
            return [Setup(f"HotSpot {version}", (str(home / "bin/java"),))]
    path = os.path.expanduser(vm)
    launcher = shutil.which(os.path.join(path, "bin/java")) or shutil.which(path)
    if not launcher:
        names = [*KILN_PRESETS, "hotspot", *(f"hotspot{version}" for version in installation.hotspots)]
        raise UsageError(f"'{vm}' is not a JVM. Give a launcher, a JDK's folder, or one of: {', '.join(names)}")
    return [Setup(vm, (os.path.abspath(launcher),))]


def parse_setup(description: str, mode: Mode, installation: Installation) -> list[Setup]:
    """Reads `[NAME=]VM [OPTIONS]`. Without a VM, the options are for kiln."""
    name, equals, rest = description.partition("=")
    if not equals or re.search(r"(^|\s)['\"]?-", name):
        name, rest = "", description
    try:
        words = shlex.split(rest)
    except ValueError as error:
        raise UsageError(f"Cannot read the set-up '{description}': {error}") from error
    vm = words.pop(0) if words and not words[0].startswith("-") else "kiln"
    found = _setups_of_vm(vm, mode, installation)

    def named(setup: Setup) -> str:
        if not name:
            return " ".join([setup.name, *words])
        return name if len(found) == 1 else f"{name} ({setup.name})"

    return [replace(setup, name=named(setup), command=(*setup.command, *words)) for setup in found]


def choose_setups(subjects: Sequence[str], references: Sequence[str], mode: Mode,
                  installation: Installation) -> list[Setup]:
    """By default kiln meets HotSpot. Set-ups without a reference are compared with the first of them."""
    if not subjects:
        subjects, references = ["kiln"], references or ["hotspot"]
    elif not references:
        subjects, references = subjects[1:], subjects[:1]
    setups = [replace(setup, is_reference=is_reference)
              for descriptions, is_reference in ((references, True), (subjects, False))
              for description in descriptions for setup in parse_setup(description, mode, installation)]
    names = [setup.name for setup in setups]
    for name in names:
        if names.count(name) > 1:
            raise UsageError(f"Two set-ups are named '{name}'. Name one of them, as in 'again={name}'.")
    return setups
