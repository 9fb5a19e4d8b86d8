"""Do the 95% intervals of corrected class shares cover the true share? A simulation."""

import numpy as np

from benchmarks.measure import print_table
from mavuno.stats.ppi import corrected_share, sample_share

_RECALL, _FALSE_ALARMS = 0.9, 0.15  # an LLM that sees the class too often
_LLM_ROWS = 3000


def coverage(share: float, sample: int, rows_per_author: int, runs: int) -> dict[str, float]:
    """Authors lean towards a class or away from it, so their rows are not independent."""
    rng = np.random.default_rng(0)
    authors = np.arange(sample + _LLM_ROWS) // rows_per_author
    results = []
    for _ in range(runs):
        leaning = rng.beta(2 * share, 2 * (1 - share), authors[-1] + 1)[authors]
        truth = (rng.random(len(authors)) < leaning).astype(float)
        llm = (rng.random(len(authors)) < np.where(truth, _RECALL, _FALSE_ALARMS)).astype(float)
        drawn, rest = slice(sample), slice(sample, None)
        ours = corrected_share(truth[drawn], llm[drawn], authors[drawn], llm[rest], authors[rest])
        alone = sample_share(truth[drawn], authors[drawn])
        covered = ours.low <= share <= ours.high
        results.append((covered, ours.high - ours.low, alone.high - alone.low, llm.mean() - share))
    names = ("covered", "width", "human width", "LLM bias")
    return dict(zip(names, np.mean(results, axis=0), strict=True))


if __name__ == "__main__":
    cases = [(s, n, rows) for s in (0.03, 0.3) for n in (60, 300) for rows in (1, 3)]
    print_table(
        [
            "True share",
            "Sample",
            "Rows an author",
            "Covered",
            "Width",
            "Humans alone",
            "LLM's bias",
        ],
        ([*case, *(f"{x:.3f}" for x in coverage(*case, runs=2000).values())] for case in cases),
    )
