"""`python -m benchmarks.edit_sequences` plays thousands more."""

import pytest
from collect.maintainer import play


@pytest.mark.parametrize("seed", [*range(6), 5226, 5260])
def test_withdrawals_rulings_votes_and_splits_survive_random_edits(tmp_path, seed):
    assert play(tmp_path, seed)["releases"]
