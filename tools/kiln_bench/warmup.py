"""Reads the round times of one process: how fast they ended up, when they got there, and whether they did."""

import statistics
from collections.abc import Sequence

TOLERANCE = 0.10
FEWEST_ROUNDS = 8


def _later_half(rounds: Sequence[float]) -> Sequence[float]:
    return rounds[len(rounds) // 2:]


def steady_round(rounds: Sequence[float]) -> float:
    """A mean, so that a collection that comes every few rounds counts."""
    return statistics.fmean(_later_half(rounds))


def unsettled_reason(rounds: Sequence[float]) -> str | None:
    """Compares the last quarter of the rounds with the quarter before it."""
    if len(rounds) < FEWEST_ROUNDS:
        return f"it had only {len(rounds)} round{'s' * (len(rounds) != 1)}"
    later = _later_half(rounds)
    change = statistics.median(_later_half(later)) / statistics.median(later[:len(later) // 2]) - 1
    if abs(change) <= TOLERANCE:
        return None
    return f"its rounds were still getting {'slower' if change > 0 else 'faster'}, by {abs(change):.0%}"


def warm_up_time(rounds: Sequence[float]) -> float:
    """The time before the first round that is near the final speed, as are most of the next few."""
    limit = statistics.median(_later_half(rounds)) * (1 + TOLERANCE)
    window = min(max(3, len(rounds) // 20), 50)
    first = next(index for index, time in enumerate(rounds)
                 if time <= limit and statistics.median_low(rounds[index:index + window]) <= limit
                 or index == len(rounds) - 1)
    return sum(rounds[:first])
