import pytest

from benchmarks import language as benchmark
from mavuno.text.language import analyse

pytestmark = pytest.mark.usefixtures("reference_data")


def percentages(rows):
    return {name: float(right.rstrip("%")) for name, _, right in rows}


def test_texts():
    targets = {
        "BRIGHTER test posts, as Swahili or English": 0.99,
        "Three Swahili words (SIB-200)": 0.98,
        **{f"SIB-200 sentences, `{code}`": 0.98 for code in ("ki", "luo", "kam", "id")},
    }
    sets = {name: (texts, right) for name, texts, right in benchmark.text_sets()}
    for name, target in targets.items():
        texts, right = sets[name]
        assert analyse(texts)["language"].is_in(right).mean() >= target, name


def test_words():
    right = percentages(benchmark.word_rows())
    assert right["Spliced SIB-200"] >= 95
    assert right["200 posts, every word"] >= 95


def test_lemmas_of_unlisted_verbs():
    right = percentages(benchmark.morphology_rows())
    assert right["UniMorph lemmas, its verbs removed from the table"] >= 90
    assert right["Distinct English words left whole"] >= 99
