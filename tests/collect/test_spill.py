import polars as pl

from mavuno.collect.spill import Spill


def test_a_few_votes_do_not_bring_every_id_to_disk(project, monkeypatch):
    number = pl.int_range(30_000)
    pl.select(
        tweet_id=(1_630_000_000_000_000_001 + number * 7919).cast(pl.String),
        text="habari ya " + number.hash().cast(pl.String),
        topic=pl.when(number % 3_000 == 0).then(pl.lit("fares")),
    ).write_csv(project.root / "posts.csv")
    project.content |= {"sources": ["posts.csv"], "tasks": {"topic": {"column": "topic"}}}
    sizes, add = [], Spill.add

    def measured(spill, frame):
        add(spill, frame)
        if frame.height == 10:
            sizes.append(spill._files[-1].stat().st_size)

    monkeypatch.setattr(Spill, "add", measured)
    assert project.run("collect")["collect"].votes == 10
    assert 0 < max(sizes) < 20_000
