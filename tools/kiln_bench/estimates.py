"""Medians, ratios and geometric means, each with a 95% confidence interval."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

# Student's t for a two-sided 95% interval, by degrees of freedom. Between rows, the wider one applies.
T_VALUES = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571, 6: 2.447, 7: 2.365, 8: 2.306, 9: 2.262, 10: 2.228,
            12: 2.179, 14: 2.145, 19: 2.093, 29: 2.045, 60: 2.000, 120: 1.980}
# Under normal noise, a median's standard error is at most this many times a mean's.
MEDIAN_ERROR = math.sqrt(math.pi / 2)


@dataclass(frozen=True)
class Estimate:
    value: float
    margin: float | None  # Half of the interval's width. One run gives none.

    @property
    def relative_margin(self) -> float | None:
        return None if self.margin is None or self.value == 0 else self.margin / self.value

    @property
    def low(self) -> float | None:
        return None if self.margin is None else max(self.value - self.margin, 0)

    @property
    def high(self) -> float | None:
        return None if self.margin is None else self.value + self.margin


def median(samples: Sequence[float]) -> Estimate:
    """The samples must be independent, as separate processes are and the rounds of one process are not."""
    if len(samples) == 1:
        return Estimate(samples[0], None)
    t_value = T_VALUES[max(freedom for freedom in T_VALUES if freedom < len(samples))]
    error = MEDIAN_ERROR * statistics.stdev(samples) / math.sqrt(len(samples))
    return Estimate(statistics.median(samples), t_value * error)


def _combine(value: float, factors: Sequence[Estimate], power: float) -> Estimate:
    """Independent relative errors add as the sides of a right triangle do."""
    margins = [factor.relative_margin for factor in factors if factor.relative_margin is not None]
    return Estimate(value, value * power * math.hypot(*margins) if len(margins) == len(factors) else None)


def ratio(numerator: Estimate, denominator: Estimate) -> Estimate:
    return _combine(numerator.value / denominator.value, [numerator, denominator], 1)


def geometric_mean(factors: Sequence[Estimate]) -> Estimate:
    return _combine(statistics.geometric_mean(factor.value for factor in factors), factors, 1 / len(factors))
