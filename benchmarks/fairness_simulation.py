"""How often the audit flags a fair model, and finds a planted bias.

`python -m benchmarks.fairness_simulation [--runs N]`
"""

import argparse

from scipy.stats import binomtest

from benchmarks.measure import print_table
from tests.standins.audits import World, audit, flagged

WORLDS = {
    "Fair, equal base rates": World(),
    "Fair, base rates 0.8 SD apart": World(base_rate_gap=0.8),
    "Fair, three classes, base rates apart": World("single", base_rate_gap=0.8, models=1),
    "Fair, three labels, base rates apart": World("multi", base_rate_gap=0.8, models=1),
    "Fair, 500 people with 6 posts each": World("single", 500, 6, base_rate_gap=0.8, models=1),
    "Fair, 30,000 people": World(people=30_000, base_rate_gap=0.8, models=1),
    "One tribe (12%) marked down 0.2 SD": World(bias=0.2),
    "One tribe marked down 0.3 SD": World(bias=0.3),
    "One tribe marked down 0.5 SD": World(bias=0.5),
    "The same, base rates apart": World(bias=0.5, base_rate_gap=0.8),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200, help="audits of each world")
    runs = parser.parse_args().runs

    def row(name: str, world: World) -> list[object]:
        count = sum(flagged(world, seed) for seed in range(runs))
        low, high = binomtest(count, runs).proportion_ci()
        return [name, len(audit(world, 0)), runs, f"{count / runs:.1%} [{low:.1%}, {high:.1%}]"]

    print_table(
        ["Model", "Comparisons", "Audits", "Flagged"], (row(*world) for world in WORLDS.items())
    )


if __name__ == "__main__":
    main()
