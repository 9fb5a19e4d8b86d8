"""Picks that spend people's time where it counts, and a first codebook."""

import json
import random
from collections import Counter

import pytest
import yaml

from mavuno.errors import InputError
from mavuno.label.theme_names import named_by_llm, recipe_text
from mavuno.label.themes import propose
from mavuno.tasks import Task
from mavuno.votes.assignments import read_assignments

FILLER = [
    "mvua",
    "jirani",
    "kazi",
    "duka",
    "shule",
    "soko",
    "mtoto",
    "maji",
    "gari",
    "wiki",
    "kijiji",
    "shamba",
    "asubuhi",
    "chakula",
]
CUES = {"negative": "mwizi mbaya", "neutral": "taarifa kawaida", "positive": "asante safi"}


def truth(id):
    return "positive" if int(id) % 15 == 0 else ["negative", "neutral"][int(id) % 2]


def corpus(desk, labelled=0, count=300, **fields):
    rng = random.Random(0)
    desk.content["label"] = {"test": 0, "validation": 0, "folds": 0}
    for id in range(count):
        text = f"{' '.join(rng.sample(FILLER, 4))} {CUES[truth(id)]} {id}"
        desk.add(id, truth(id) if id < labelled else None, clean_text=text, **fields)


def assigned(desk, control=False):
    return set(read_assignments(desk.vault).filter(control=control)["id"])


def test_a_rare_class_is_found_and_measured_against_its_control(desk):
    corpus(desk, labelled=90)
    batch = desk.annotate(pick="rare", size=20, control=0.5)
    assert {truth(id) for id in assigned(desk)} == {"positive"} and batch.control_rows == 10
    desk.fill(batch, lambda id, _: truth(id))
    (found,) = desk.run().reports[0].picks
    assert found.picked == {"positive": 10} and found.control.get("positive", 0) < 4
    assert set(desk.table("coding").filter("random")["id"]) == assigned(desk, control=True)

    # A later random draw counts the picked rows that it passes over, or it would miss the class.
    desk.fill(desk.annotate(size=190), lambda id, _: truth(id))
    desk.run()
    assert len(set(desk.table("coding").filter("random")["id"]) & assigned(desk)) >= 9


def test_a_class_with_no_example_cannot_be_sought(desk):
    corpus(desk, count=20)
    with pytest.raises(InputError, match=r"No training row has 'positive'.*--pick words"):
        desk.annotate(pick="rare", labels=["positive"])
    with pytest.raises(InputError, match="Did you mean 'positive'"):
        desk.annotate(pick="rare", labels=["postive"])


def test_words_match_whole_in_any_case_within_a_cap_for_each_author(desk):
    desk.content["label"] = {"reserve": 0}
    texts = ["MADOADOA!", "wao ni madoadoa", "madoadoas", "walibonga", "hawa  watu", "hawa wa watu"]
    for id, text in enumerate(texts):
        desk.add(id, clean_text=text)
    for id in range(10, 20):
        desk.add(id, clean_text=f"madoadoa {id}", author="loud")
    desk.annotate(pick="words", words=["madoadoa", "-bonga", "hawa watu"], per_author=2, control=0)
    assert Counter(id if len(id) == 1 else "loud" for id in assigned(desk)) == Counter(
        [*"0134", "loud", "loud"]
    )


@pytest.mark.parametrize("pick", ["llm-disagreements", "disagreements"])
def test_rows_that_divide_the_llms_go_to_people(desk, pick):
    corpus(desk, count=30)
    for id in range(30):
        for name in ("gpt", "llama", "qwen"):
            desk.vote(id, name, "positive" if name == "qwen" and id < 6 else "neutral", "llm")
    batch = desk.annotate(pick=pick, control=0)
    assert assigned(desk) == set("012345") and batch.pick == "llm-disagreements"


def test_likely_errors_go_to_someone_else_whose_vote_is_final(desk):
    corpus(desk, labelled=120, count=120)
    for id in (1, 2, 3):
        desk.votes[id] = (str(id), "sentiment", "amina", "human", truth(int(id) + 1), None, None)
    batch = desk.annotate(annotators=["amina", "lead"], pick="errors", size=3, control=0)
    assert assigned(desk) == set("123") and [path.stem[-4:] for path in batch.files] == ["lead"]
    desk.fill(batch, lambda id, _: truth(id))
    desk.run()
    assert all(value == truth(id) for id, value in desk.column("value", "labels").items())


def test_searches_leave_held_out_rows_alone(desk):
    corpus(desk, count=60)
    desk.content["label"] = {}
    batch = desk.annotate(pick="words", words=FILLER, control=0.5)
    assert (batch.rows, batch.evaluation_rows) == (42, 0)


def test_proposed_themes_are_a_task_that_a_recipe_takes(desk, server):
    corpus(desk, count=150)
    for id, record in enumerate(desk.records):
        record["clean_text"] = f"Na {FILLER[id % 13]} ni {CUES[truth(id)]} {id}" + " <name>" * (
            id % 2
        )
    desk.records[0]["clean_text"] = "asante safi [PHONE]\nlabels: ['x'] # \u2028- \x1b"
    desk.run()
    themes = propose(desk.project.recipe, desk.project.workspace, None, 3)
    assert {frozenset(theme.words[:2]) for theme in themes} >= {
        frozenset(c.split()) for c in CUES.values()
    }
    assert not any("name" in theme.words for theme in themes)
    assert all(theme.words[0] in text for theme in themes for text in theme.examples.values())

    desk.content["label"]["llms"] = [server.settings()]
    server.answer = lambda *_: json.dumps({"name": "It's: #1, ok", "meaning": "a\nb: 'c'"})
    for _ in range(2):
        named = named_by_llm(themes, desk.project.recipe, desk.vault)
    task = Task(**yaml.safe_load(recipe_text(named))["tasks"]["themes"])
    assert task.labels[:2] == ["it's: #1 ok", "it's: #1 ok 2"] and len(server.requests) == 3
    assert task.meanings["it's: #1 ok"].startswith("a b: 'c' Typical words: ")
    with pytest.raises(InputError, match="lower `--count`"):
        propose(desk.project.recipe, desk.project.workspace, None, 50)
