"""The solver, on paths whose answers are known, and against taking each channel out in turn."""

from random import Random

import pytest

from identity_assets.assets.attribution.markov import START, Step, shares
from identity_assets_tests.reference.markov import Path, markov


def solve(paths):
    steps = []
    for path in paths:
        steps += [Step(a, b, False, 1, 0, 0) for a, b in zip([START, *path.channels], path.channels, strict=False)]
        steps.append(Step(path.channels[-1], None, True, 1, path.conversions, path.revenue))
    return [share._asdict() for share in shares(steps)]


# Each letter is a channel. The answers are the removal effects, the conversions and the revenue.
CASES = {
    "a chain": ([Path("ABC", 1), Path("A"), Path("BC")], [1 / 2, 1, 1], [0.2, 0.4, 0.4], [0, 0, 0]),
    "two channels": ([*[Path("A", 1)] * 2, Path("A"), Path("B", 1), Path("AB", 1)], [3 / 4, 1 / 2], [2.4, 1.6], [0, 0]),
    "loops, and a channel that never sells": (
        [Path("ABA", 1, 90), Path("AA"), Path("B", 1, 10), Path("B"), Path("C"), Path("C")],
        [2 / 3, 2 / 3, 0],
        [1, 1, 0],
        [70, 30, 0],
    ),
    "revenue has its own effects": (
        [*[Path("A", 1, 10)] * 3, Path("A"), Path("B", 1, 500), *[Path("B")] * 9],
        [3 / 4, 1 / 4],
        [3, 1],
        [30, 500],
    ),
    "credit outside any converting path": ([Path("AB"), Path("B", 1)], [1 / 2, 1], [1 / 3, 2 / 3], [0, 0]),
    "no conversion": ([Path("AB")], [0, 0], [0, 0], [0, 0]),
    "a negative order": ([Path("A", 1, 30), Path("B", 1, -10)], [1 / 2, 1 / 2], [1, 1], [20, 0]),
    "no path": ([], [], [], []),
}


@pytest.mark.parametrize("method", [solve, markov])
@pytest.mark.parametrize("name", CASES)
def test_known_answers(name, method):
    paths, *answers = CASES[name]
    rows = method(paths)
    for column, answer in zip(["removal_effect", "conversions", "revenue"], answers, strict=True):
        assert [row[column] for row in rows] == pytest.approx(answer)


@pytest.mark.parametrize("seed", range(5))
def test_one_inversion_equals_removing_each_channel(seed):
    random = Random(seed)
    paths = [
        Path(random.choices("ABCDEF", k=random.randint(1, 6)), sold, sold * random.randint(1, 500))
        for sold in random.choices([0, 0, 0, 1, 2], k=60)
    ]
    assert solve(paths) == [pytest.approx(row) for row in markov(paths)]
