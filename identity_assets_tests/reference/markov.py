"""Markov attribution the long way: build the chain, then take each channel out of it in turn."""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple


class Path(NamedTuple):
    channels: list
    conversions: int = 0
    revenue: float = 0


def expected(paths, reward, without=None):
    """What a walk from the start earns, if every step into one channel leads nowhere."""
    steps, exits, earned = defaultdict(Counter), Counter(), Counter()
    for path in paths:
        states = [None, *path.channels]
        exits.update(states)
        earned[states[-1]] += getattr(path, reward)
        for here, there in pairwise(states):
            steps[here][there] += 1
    worth = dict.fromkeys(exits, 0.0)
    while True:
        before = worth
        worth = {
            here: (earned[here] + sum(n * before[there] for there, n in steps[here].items() if there != without)) / out
            for here, out in exits.items()
        }
        if all(abs(worth[state] - before[state]) <= 1e-14 * (1 + abs(worth[state])) for state in worth):
            return worth[None]


def markov(paths):
    channels = sorted({channel for path in paths for channel in path.channels})
    rows = [{"channel": channel, "removal_effect": 0.0, "conversions": 0.0, "revenue": 0.0} for channel in channels]
    for reward in ("conversions", "revenue"):
        if not (total := round(sum(getattr(path, reward) for path in paths), 6)):
            continue
        effects = [max(1 - expected(paths, reward, channel) / expected(paths, reward), 0.0) for channel in channels]
        for row, effect in zip(rows, effects, strict=True):
            row[reward] = total * effect / sum(effects)
            if reward == "conversions":
                row["removal_effect"] = effect
    return rows
