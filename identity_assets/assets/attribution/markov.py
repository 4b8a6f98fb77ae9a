"""A first-order Markov chain over channels, solved exactly."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

START = ""
DIRECT = "Direct"


class Step(NamedTuple):
    """A row of markov_steps.sql."""

    previous: str  # The path's latest channel so far, or START.
    channel: str | None  # None for a direct session or a conversion, which do not move the path.
    is_last: bool
    paths: int
    conversions: int
    revenue: float


class Share(NamedTuple):
    channel: str
    removal_effect: float
    conversions: float
    revenue: float


def shares(steps: Iterable[Step]) -> list[Share]:
    """Share out the conversions, and the revenue, in proportion to what each would lose without a channel."""
    moves: defaultdict[str, Counter[str]] = defaultdict(Counter)
    entries = Counter[str]()
    conversions: defaultdict[str, float] = defaultdict(float)
    revenue: defaultdict[str, float] = defaultdict(float)
    for step in steps:
        is_all_direct = step.is_last and step.previous == START and not step.channel
        if channel := DIRECT if is_all_direct else step.channel:
            moves[step.previous][channel] += step.paths
            entries[channel] += step.paths
        conversions[channel or step.previous] += step.conversions
        revenue[channel or step.previous] += step.revenue

    # Whatever enters a channel leaves it: for another channel, a conversion or nothing.
    channels = sorted(entries)
    exits = {START: moves[START].total(), **{channel: entries[channel] for channel in channels}}
    if not channels:
        return []
    # visits[i][j] is how often a path that is now at i can expect to be at j.
    visits = _inverse([[(i == j) - moves[i][j] / exits[i] for j in exits] for i in exits])

    def losses(rewards: dict[str, float]) -> list[float]:
        """For each channel: the chance of ever reaching it, times what a path can expect from there on."""
        at_next_step = [rewards[state] / count for state, count in exits.items()]
        expected = [sum(n * reward for n, reward in zip(row, at_next_step, strict=True)) for row in visits]
        return [visits[0][c] / visits[c][c] * expected[c] for c in range(1, len(exits))]

    lost, total = losses(conversions), sum(conversions.values())
    effects = [loss * exits[START] / total if total else 0 for loss in lost]
    columns = channels, effects, _divide(total, lost), _divide(sum(revenue.values()), losses(revenue))
    return list(map(Share, *columns))


def _divide(total: float, losses: Sequence[float]) -> list[float]:
    # Orders with negative amounts can make a loss point the other way. Such a channel earns nothing.
    parts = [max(loss * total, 0) for loss in losses]
    return [total * part / sum(parts) if part else 0 for part in parts]


def _inverse(matrix: list[list[float]]) -> list[list[float]]:
    """By Gauss-Jordan, as importing NumPy takes longer. Every path ends, so no pivot is zero."""
    size = len(matrix)
    rows = [[*row, *(float(i == j) for j in range(size))] for i, row in enumerate(matrix)]
    for i in range(size):
        pivot = [value / rows[i][i] for value in rows[i]]
        rows = [[value - row[i] * p for value, p in zip(row, pivot, strict=True)] for row in rows]
        rows[i] = pivot
    return [row[size:] for row in rows]
