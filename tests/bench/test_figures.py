"""The statistics, and the formats that show them."""

import csv
import io
import random
import tempfile
import unittest
from pathlib import Path

from kiln_bench import estimates, tables, warmup
from kiln_bench.analysis import Analysis
from kiln_bench.estimates import Estimate
from kiln_bench.formats import markdown, page, record, spreadsheet, text
from kiln_bench.results import Mode, ProgramResult, Results, Run, Series, SetupInfo


def series(setup: str, round_time: float, problem: str | None = None) -> Series:
    return Series(setup, [Run(20, 1, 2**20, 0.1, [4 * round_time, *[round_time] * 9])] * 2, problem)


def results(name: str = "A") -> Results:
    setups = [SetupInfo(setup, [setup], "", setup != "ours") for setup in ("slow", "fast", "ours")]
    return Results(Mode.PEAK, "kiln-bench", "machine", "2000-01-01", setups, [
        ProgramResult(name, "one", [series("slow", 0.9), series("fast", 0.8), series("ours", 0.1)]),
        ProgramResult("B", "one", [series("slow", 0.2), series("fast", 0.01, "wrong"), series("ours", 0.1)]),
        ProgramResult("C", "two", [series("slow", 0.9), series("fast", 0.05), series("ours", 0.1)]),
        ProgramResult("D", "two", [series("slow", 0.9), series("fast", 0.5), Series("ours", problem="crashed")]),
    ], is_complete=True)


class EstimateTest(unittest.TestCase):
    def test_one_run_has_no_interval(self) -> None:
        self.assertEqual(estimates.ratio(estimates.median([6]), estimates.median([1, 2, 9])), Estimate(3, None))

    def test_intervals_hold_the_true_value_about_as_often_as_they_say(self) -> None:
        noise = random.Random(1)
        for count in (3, 5, 15):
            found = [estimates.median([noise.gauss(10, 1) for _ in range(count)]) for _ in range(1000)]
            hits = sum(abs(each.value - 10) <= (each.margin or 0) for each in found)
            self.assertTrue(930 <= hits <= 980, (count, hits))

    def test_errors_combine(self) -> None:
        self.assertAlmostEqual(estimates.ratio(Estimate(100, 3), Estimate(50, 2)).margin or 0, 0.1)
        mean = estimates.geometric_mean([Estimate(1, 0.03), Estimate(4, 0.16)])
        self.assertAlmostEqual(mean.value, 2)
        self.assertAlmostEqual(mean.margin or 0, 0.05)


class WarmUpTest(unittest.TestCase):
    def test_a_lucky_round_does_not_end_the_warm_up(self) -> None:
        rounds = [9.0, 1, 5, 5, 3, *[1] * 10, 6]
        self.assertEqual(warmup.warm_up_time(rounds), 23)
        self.assertEqual(warmup.steady_round(rounds), 13 / 8)
        self.assertIsNone(warmup.unsettled_reason(rounds))

    def test_runs_that_never_settle(self) -> None:
        self.assertEqual(warmup.unsettled_reason([2] * 9 + [1] * 3), "its rounds were still getting faster, by 50%")
        self.assertEqual(warmup.unsettled_reason([2] * 9 + [3] * 3), "its rounds were still getting slower, by 50%")
        self.assertEqual(warmup.unsettled_reason([1]), "it had only 1 round")
        self.assertEqual(warmup.warm_up_time([1]), 0)


class ReportTest(unittest.TestCase):
    def test_speed_ups_are_against_the_fastest_sound_reference(self) -> None:
        analysis = Analysis(results())
        self.assertEqual([row.comparison.reference for row in analysis.rows if row.comparison],
                         ["fast", "slow", "fast"])
        [summary] = analysis.summaries
        self.assertEqual((summary.count, summary.worst_program), (3, "C"))
        for found, expected in [(summary.overall.value, 2), (summary.by_group["one"].value, 4), (summary.median, 2),
                                (summary.worst, 0.5)]:
            self.assertAlmostEqual(found, expected)
        self.assertIn("| Geometric mean | all 3 |  |  |  | 2.00x ±0% | 1.00x ±0% |", markdown.render(analysis))
        self.assertIn("D under ours failed: crashed", text.render(analysis))

    def test_numbers(self) -> None:
        self.assertEqual([tables.number(value) for value in (0, 9.64e-5, 0.5, 12.34, 1234.5678)],
                         ["0", "0.000096", "0.50", "12.3", "1,235"])

    def test_the_spreadsheet_has_the_figures(self) -> None:
        row = list(csv.DictReader(io.StringIO(spreadsheet.render(Analysis(results())))))[2]
        columns = ["setup", "start_up_ms", "warm_up_ms", "steady_ms_high", "memory_mib", "speed_up", "reference"]
        self.assertEqual([row[column] for column in columns], ["ours", "18700", "400", "100", "1", "8", "fast"])

    def test_names_stay_text(self) -> None:
        name = '=1+1,"<b>|é\n\x1b'
        analysis = Analysis(results(name))
        self.assertEqual(list(csv.reader(io.StringIO(spreadsheet.render(analysis))))[1][0], "'" + name)
        self.assertNotIn("<b>", page.render(analysis))
        self.assertIn(r'| =1+1,"\<b\>\|é\\n\\x1b |', markdown.render(analysis))
        self.assertNotIn("\x1b", text.render(analysis))

    def test_json_can_be_read_back(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "results.json")
            path.write_text(record.render(Analysis(results("é"))))
            self.assertEqual(record.load(path), results("é"))
