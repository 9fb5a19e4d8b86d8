import random

import pytest
from standins.llm import LlmServer

from mavuno.label.report import sections

TASKS = {
    "single": ({"labels": ["a", "b", "c"]}, ["a", "b", "c", ""]),
    "multi": ({"type": "multi", "labels": ["a", "b"]}, ["a", "a, b", "none", "b"]),
    "score": ({"range": [0, 1]}, ["0", "0.5", "1", "0.5"]),
    "inferred": ({}, ["x", "X", "y"]),
    "inferred_sets": ({"type": "multi"}, ["none", "none", "x"]),
}
VOTERS = [("a", "human"), ("b", "human"), ("lead", "human"), ("old", "unstated"), ("m", "llm")]


@pytest.mark.parametrize("seed", range(12))
def test_any_small_mix_of_tasks_and_voters_is_accounted_for(desk, seed):
    rng = random.Random(seed)
    names = rng.sample(sorted(TASKS), 2)
    desk.content["tasks"] = {name: {**TASKS[name][0], "random_sample": True} for name in names}
    voters, density = rng.sample(VOTERS, rng.randint(0, 5)), rng.choice([0.1, 0.5, 1])
    for id in range(rng.choice([1, 2, 5, 130])):
        official = rng.choice([None, "train", "test"]) if seed % 4 == 0 else None
        desk.add(id, author=rng.choice([None, f"a{id // 3}"]), official_split=official)
        for name in names:
            for voter, kind in voters:
                if rng.random() < density:
                    desk.vote(id, voter, rng.choice(TASKS[name][1]), kind, name)
    declared = [name for name in names if not name.startswith("inferred")]
    with LlmServer() as server:
        llms = [server.settings(budget=20, tasks=declared, shots=seed % 2)] if declared else []
        desk.content["label"] = {"adjudicators": ["lead"], "llms": llms if seed % 3 else []}
        summary = desk.run(spend=True)
    assert sum(summary.splits.rows.values()) == len(desk.records)
    assert all(finding.level != "stop" for finding in summary.findings)
    splits, truths = desk.column("split"), {task.name: task.truth for task in summary.tasks}
    labels = desk.table("labels")
    assert set(labels["id"]) == {
        i for i, s in splits.items() if s not in ("unlabelled", "withheld")
    }
    for id, task, origin in labels["id", "task", "origin"].rows():
        assert splits[id] == "train" or origin == truths[task]
    assert "annotator-" not in str(sections(summary, public=False))
    assert sections(summary, public=True)[-1].title == "Splits"
    if declared:
        pick = ["random", "uncertain", "disagreements"][seed % 3]
        assert desk.annotate(annotators=["p", "q"], pick=pick, tasks=declared, size=9).rows <= 9
