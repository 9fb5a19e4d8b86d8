"""Posts for the release tests."""

import json
import random

WORDS = """
dereva safari bei gari leo jana mvua barabara foleni mteja pesa simu haraka polepole mjini nyumbani
driver late rude clean traffic fare refund morning airport cancelled waited polite surge receipt
""".split()  # noqa: SIM905
FIRST_ID = 1_630_000_000_000_000_001


def make_posts(count, start=0):
    """Lines as snscrape writes them, with two annotators' votes on most."""
    posts = []
    for number in range(start, start + count):
        chance = random.Random(number)
        mood = ("no", "yes")[number % 2]
        voted = number % 6 != 5
        posts.append(
            {
                "_type": "snscrape.modules.twitter.Tweet",
                "id": FIRST_ID + number,
                "date": f"2023-03-{number % 28 + 1:02d}T09:41:00+00:00",
                "rawContent": " ".join([("mbaya", "poa")[number % 2], *chance.sample(WORDS, 9)]),
                "user": {"username": f"rider_{number // 2:03d}", "id": 7000 + number // 2},
                "first": mood if voted else None,
                "second": mood if voted else None,
                "topics": ["fare", "fare, delay", "delay"][number % 3] if voted else None,
            }
        )
    return posts


def write_posts(file, posts):
    file.write_text("".join(json.dumps(post) + "\n" for post in posts))
