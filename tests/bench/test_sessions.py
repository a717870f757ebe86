"""Whole sessions, with shell scripts in place of JVMs."""

import contextlib
import io
import os
import signal
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from kiln_bench import UsageError, process
from kiln_bench.analysis import Analysis
from kiln_bench.formats import record, text
from kiln_bench.java_command import JavaCommand, split_command
from kiln_bench.main import main
from kiln_bench.results import Mode, Results
from kiln_bench.setups import Installation, choose_setups
from kiln_bench.workloads import Workload, read_workloads

# Logs its first argument and how many files its cache has, adds one, and runs its second argument.
FAKE_KILN = """#!/bin/sh
case $* in *-version) touch "$KILN_CACHE/boot"; echo Kiln >&2; exit ;; esac
echo "$1 $(ls "$KILN_CACHE" | wc -l)" >>log
touch "$KILN_CACHE/$$"
eval "$2"
"""


class SessionTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" é")))
        self.enterContext(contextlib.chdir(self.folder))
        Path("bin").mkdir()
        Path("bin/kiln").write_text(FAKE_KILN)
        Path("bin/kiln").chmod(0o755)
        Path("release").write_text('JAVA_VERSION="17"\n')
        self.errors = self.enterContext(contextlib.redirect_stderr(io.StringIO()))
        self.enterContext(mock.patch("sys.stdout", io.TextIOWrapper(io.BytesIO())))
        self.addCleanup(signal.pthread_sigmask, signal.SIG_SETMASK, [])

    def bench(self, status: int, *words: str, **scripts: str) -> None:
        setups = [f"--setup={name}=kiln {name} '{script}'" for name, script in scripts.items()]
        self.assertEqual(main([*words, *setups, "--jdk=.", "--json=out", "--", "Main"], self.folder), status)

    def saved(self) -> Results:
        return record.load(Path("out"))

    def test_first_runs_take_turns_and_start_from_the_boot_cache(self) -> None:
        self.bench(0, "first", "--runs=3", a="echo 1", b="echo 1; echo times_ns 5")
        self.assertEqual(Path("log").read_text().replace("\n", ","), "a 1,b 1,b 1,a 1,a 1,b 1,")
        self.assertEqual(self.saved().programs[0].series[1].runs[0].rounds, [5e-9])

    def test_warm_runs_follow_three_others(self) -> None:
        self.bench(0, "warm", "--runs=1", a="true")
        self.assertEqual(Path("log").read_text().replace("\n", ","), "a 1,a 2,a 3,a 4,")
        self.assertEqual(len(self.saved().programs[0].series[0].runs), 1)

    def test_a_failure_costs_only_its_own_set_up(self) -> None:
        self.bench(1, "--runs=2", "--timeout=2", "--ignore=^took", a="echo 1; echo took $$", b="echo 2",
                   c="echo oops >&2; exit 3", d="sleep 600", e="kill -KILL $$")
        series = self.saved().programs[0].series
        self.assertEqual([len(each.runs) for each in series], [2, 0, 0, 0, 0])
        problems = ["'2', where a printed '1'", "exit status 3: oops", "timed out", "signal 9"]
        for each, problem in zip(series[1:], problems):
            self.assertIn(problem, each.problem or "")

    def test_an_interruption_keeps_the_finished_runs(self) -> None:
        self.bench(130, a="true", b=f"kill -TERM {os.getpid()}; sleep 600")
        self.assertEqual([len(each.runs) for each in self.saved().programs[0].series], [1, 0])
        self.assertIn("cut short", Analysis(self.saved()).notes()[0])

    def test_a_bad_path_stops_everything_at_once(self) -> None:
        Path("out").write_text("earlier")
        for path in ("missing/page.html", "bin"):
            self.bench(2, "--csv=new.csv", f"--html={path}", a="true")
            self.assertIn(f"Cannot write {path}: ", self.errors.getvalue())
        self.assertEqual(Path("out").read_text(), "earlier")
        self.assertFalse(Path("log").exists() or Path("new.csv").exists())

    def test_two_hotspots_of_one_version_are_refused(self) -> None:
        Path("bin/release").write_text('JAVA_VERSION="17.0.1"\n')
        self.bench(2, "--hotspot=.", "--hotspot=bin", a="true")
        self.assertIn("one JDK of each version", self.errors.getvalue())

    def test_a_program_without_rounds_is_pointed_to_peak(self) -> None:
        self.bench(0, "--runs=1", a="true")
        self.assertIn("kiln-bench peak", text.render(Analysis(self.saved())))

    def test_workloads_as_people_save_them(self) -> None:
        path = self.folder / "workloads.tsv"
        path.write_bytes("\ufeffName\tgroup\trounds\tjars\r\n\r\n"
                         "A \tg\t3\tlib é/a.jar:/b.jar\r\n\t\t\r\nB\tg\t4".encode())
        self.assertEqual(read_workloads(path), [Workload("A", "g", 3, (f"{self.folder}/lib é/a.jar", "/b.jar")),
                                                Workload("B", "g", 4, ())])
        path.write_text("name\tgroup\trounds\tjars\n\nA\tg\tmany\t-\n")
        self.assertRaisesRegex(UsageError, "line 3", read_workloads, path)

    def test_workloads_may_need_a_newer_jdk(self) -> None:
        path = self.folder / "workloads.tsv"
        path.write_text("name\tgroup\trounds\tjars\tjdk\nA\tg\t3\t-\t21\nB\tg\t3\t-\t-\n")
        self.assertEqual([each.oldest_jdk for each in read_workloads(path)], [21, 17])
        path.write_text("name\tgroup\trounds\tjars\tjdk\nA\tg\t3\t-\tnew\n")
        self.assertRaisesRegex(UsageError, "line 2", read_workloads, path)


class ProcessTest(unittest.TestCase):
    def test_memory_is_the_commands_own_and_its_helpers(self) -> None:
        self.assertLess(process.run(["true"], 60, {}).memory, 8 << 20)
        helper = "import time; data = b'x' * (64 << 20); print(flush=True); time.sleep(600)"
        script = '("$0" -c "$1" &) | { read -r _; sleep 1; }'
        outcome = process.run(["sh", "-c", script, sys.executable, helper], 60, {})
        self.assertEqual(outcome.status, 0)
        self.assertGreater(outcome.memory, 64 << 20)

    def test_a_command_that_leaves_the_group(self) -> None:
        self.assertEqual(process.run(["setsid", "sh", "-c", "exit 4"], 60, {}).status, 4)
        self.assertIsNone(process.run(["setsid", "sleep", "600"], 0.2, {}).status)

    def test_all_of_a_long_output_is_kept(self) -> None:
        self.assertEqual(len(process.run(["head", "-c", "3000000", "/dev/zero"], 60, {}).stdout), 3000000)


class DescriptionTest(unittest.TestCase):
    installation = Installation(Path("/kiln"), Path("/17"), {17: Path("/17"), 25: Path("/25")})

    def test_the_default_references_suit_the_mode(self) -> None:
        for mode, names in [(Mode.PEAK, ["17 Parallel", "25 Parallel", "25 G1"]), (Mode.FIRST, ["17", "25"]),
                            (Mode.WARM, ["17", "25", "25 AOT"])]:
            setups = choose_setups([], [], mode, self.installation)
            self.assertEqual([each.name for each in setups if each.is_reference], [f"HotSpot {name}" for name in names])

    def test_set_ups(self) -> None:
        descriptions = ["hotspot25 -Da=b", "my heap=tier1 '-Dx=a b'", "-Da=b"]
        setups = choose_setups(descriptions, [], Mode.FIRST, self.installation)
        self.assertEqual([(each.name, each.command, each.is_reference) for each in setups], [
            ("HotSpot 25 -Da=b", ("/25/bin/java", "-Da=b"), True),
            ("my heap", ("/kiln", "-XX:TieredStopAtLevel=1", "-Dx=a b"), False),
            ("kiln -Da=b", ("/kiln", "-Da=b"), False)])
        for bad in (["kiln", "kiln"], ["hotspot11"], ["kiln '"]):
            self.assertRaises(UsageError, choose_setups, bad, [], Mode.FIRST, self.installation)

    def test_java_commands(self) -> None:
        self.assertEqual(split_command(["--add-opens", "a/b=c", "-cp", "x", "-Xint", "Main", "-cp", "y"]),
                         JavaCommand(["--add-opens", "a/b=c", "-Xint"], "x", "class", "Main", ["-cp", "y"]))
        self.assertEqual(split_command(["-jar", "a.jar", "1"]), JavaCommand([], "a.jar", "jar", "a.jar", ["1"]))
