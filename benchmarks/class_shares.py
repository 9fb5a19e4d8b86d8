"""Do the 95% intervals of shares cover the true share? `python -m benchmarks.class_shares`"""

from itertools import product

from benchmarks.measure import print_table
from tests.standins.surveys import coverage

if __name__ == "__main__":
    cases = product((0.03, 0.3), (None, 45, 300), (1, 20))
    print_table(
        ["True share", "Coded", "In a cluster", "Covered", "Width", "Humans alone", "LLM's bias"],
        (
            [share, coded or "all", size, *(f"{x:.3f}" for x in found.values())]
            for share, coded, size in cases
            for found in [coverage(share, coded, size, runs=1000)]
        ),
    )
