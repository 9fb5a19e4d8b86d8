"""A merge of themes never turns "was not asked" into "absent"."""

import pytest

from mavuno.errors import InputError


@pytest.mark.parametrize("first", ["batch", "column"])
def test_a_late_theme_cannot_take_an_older_ones_name(desk, themes, first):
    if first == "batch":
        desk.fill(desk.annotate(annotators=["amina"], size=8), lambda id, _: "none")
    else:
        for id in range(8):
            desk.vote(id, "amina", "none" if id else "queue", task="themes")
        desk.run()
    themes["labels"].append("staff")
    desk.fill(desk.annotate(annotators=["amina"]), lambda id, _: "staff")
    themes |= {"labels": ["cost", "queue"], "aliases": {"staff": "queue"}}
    for _ in range(2):
        with pytest.raises(InputError, match="Give the merged theme a new name"):
            desk.run()
    themes |= {"labels": ["cost", "service"], "aliases": {"queue": "service", "staff": "service"}}
    assert desk.run().reports[0].uncoded == {"service": 8}


def test_themes_that_were_always_offered_together_merge_under_either_name(desk, themes):
    desk.fill(desk.annotate(annotators=["amina"], size=8), lambda id, _: "cost")
    themes |= {"labels": ["queue"], "aliases": {"cost": "queue"}}
    desk.fill(desk.annotate(annotators=["amina"]), lambda id, _: "none")
    assert desk.run().reports[0].uncoded == {}
