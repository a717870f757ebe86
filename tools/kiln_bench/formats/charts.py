"""The page's pictures, as SVG. The style sheet colours each set-up by the class s0, s1 and so on."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import accumulate

from ..estimates import Estimate
from ..results import Run
from ..tables import MILLISECONDS, factor, number

COLOURS = 8
MOST_POINTS = 200
Point = tuple[float, float]


@dataclass(frozen=True)
class LogScale:
    low: float
    high: float
    start: float  # Where `low` is drawn.
    end: float

    def __call__(self, value: float) -> float:
        share = math.log(min(max(value, self.low), self.high) / self.low) / math.log(self.high / self.low)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self) -> list[float]:
        """The finest of some round series that leaves room for the labels."""
        powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
        found: list[float] = []
        for steps in ((1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8), (1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
            found = [tick for power in powers for step in steps
                     if self.low <= (tick := step * 10.0**power) <= self.high]
            if len(found) <= 7:
                break
        return found


def _scale_around(values: Sequence[float], start: float, end: float) -> LogScale:
    return LogScale(min(values) / 1.15, max(values) * 1.15, start, end)


def _curve(run: Run) -> list[Point]:
    """Each round's time against the time at its end. The points thin out as the logarithmic axis packs them closer."""
    ends = list(accumulate(run.rounds))
    growth = len(ends) ** (1 / MOST_POINTS)
    points, first = [], 0
    while first < len(ends):
        after = min(max(first + 1, int(first * growth)), len(ends))
        points.append((ends[after - 1] * MILLISECONDS, statistics.median(run.rounds[first:after]) * MILLISECONDS))
        first = after
    return points


def _svg(width: int, height: float, label: str, parts: Sequence[str]) -> str:
    return f'<svg viewBox="0 0 {width} {height}" role="img" aria-label="{escape(label)}">{"".join(parts)}</svg>'


def _upright_grid(scale: LogScale, bottom: float, unit: str = "") -> list[str]:
    return [f'<path class="grid" d="M{scale(tick)} 8V{bottom}"/>'
            f'<text x="{scale(tick)}" y="{bottom + 15}" text-anchor="middle">{tick:,g}{unit}</text>'
            for tick in scale.ticks()]


def warm_up_curves(program: str, runs_by_setup: Sequence[tuple[str, Sequence[Run]]]) -> str:
    curves = [(index, name, _curve(run)) for index, (name, runs) in enumerate(runs_by_setup)
              for run in runs if run.rounds]
    across = _scale_around([x for _, _, points in curves for x, _ in points], 62, 508)
    up = _scale_around([y for _, _, points in curves for _, y in points], 220, 8)
    parts = _upright_grid(across, 220)
    parts += [f'<path class="grid" d="M62 {up(tick)}H508"/>'
              f'<text x="56" y="{up(tick) + 4}" text-anchor="end">{tick:,g}</text>'
              for tick in up.ticks()]
    parts += ['<text x="285" y="254" text-anchor="middle">ms since the first round began</text>',
              '<text transform="translate(12 114) rotate(-90)" text-anchor="middle">ms for a round</text>']
    for index, name, points in curves:
        path = " ".join(f"{across(x)},{up(y)}" for x, y in (points[0], *points))
        parts.append(f'<polyline class="curve s{index % COLOURS}" points="{path}">'
                     f'<title>{escape(name)}: ends at {number(points[-1][1])} ms</title></polyline>')
    return _svg(520, 260, f"Warm-up of {program}", parts)


def speed_up_bars(setup: str, index: int, speed_ups: Sequence[tuple[str, Estimate]]) -> str:
    """Bars grow from 1x, and whiskers show the intervals."""
    across = _scale_around([0.8, 1.25, *(speed_up.value for _, speed_up in speed_ups)], 200, 690)
    bottom = 12 + 22 * len(speed_ups)
    parts = _upright_grid(across, bottom, "x")
    for place, (name, speed_up) in enumerate(speed_ups):
        middle = 21 + 22 * place
        left, right = sorted((across(1), across(speed_up.value)))
        parts.append(f'<text class="name" x="190" y="{middle + 4}" text-anchor="end">{escape(name[-28:])}</text>'
                     f'<rect class="s{index % COLOURS}" x="{left}" y="{middle - 7}" '
                     f'width="{right - left:.1f}" height="14"/>'
                     f'<text class="name" x="700" y="{middle + 4}">{factor(speed_up)}</text>')
        if speed_up.low is not None and speed_up.high is not None:
            parts.append(f'<path class="ink" d="M{across(speed_up.low)} {middle}H{across(speed_up.high)}"/>')
    parts.append(f'<path class="ink" d="M{across(1)} 8V{bottom}"/>')
    return _svg(800, bottom + 22, f"Speed-ups of {setup}", parts)
