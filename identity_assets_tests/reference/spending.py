"""Spend to go with the stories' events."""

from random import Random

from identity_assets_tests.reference.stories import DAYS
from identity_assets_tests.support.events import day


def random_spend(seed):
    """A few rows, some for campaigns that have sessions and some on a day that has no events."""
    random = Random(seed)
    return [
        {
            "date": day(random.choice([*DAYS, 50])),
            "source": random.choice(["google", "Google", "bing", "news"]),
            "medium": random.choice(["cpc", "CPC", "email"]),
            "campaign": random.choice([None, "spring", "SPRING", "cross-network", "o'idle\\"]),
            "cost": random.choice([0.0, 0.1, 12.5, -3.0]),
        }
        for _ in range(12)
    ]
