"""Do the tanks learn? Generations 25 to 29 of default runs, per tank, as multiples of the random family's."""

import argparse
import concurrent.futures
import itertools
import statistics

from harness import print_row, record_of, rows_of, trained

FAMILIES, COUNTS = ("dqn", "gp"), ("kills", "pickups", "deaths")
SUMMARIES = {"gp under 3x": statistics.mean, "capped": max, "seconds": max}  # over seeds; the rest are medians


def measure(map_name: str, seed: int) -> dict[str, float]:
    with trained("arena", f"map={map_name} seed={seed} generations=30 retest.episodes=1") as run:
        log, record, last = rows_of(run / "scores_log.csv"), record_of(run), rows_of(run / "gen_29.csv")

    def per_tank(family: str, count: str) -> float:
        return sum(
            float(row[count]) / float(row["agents"])
            for row in log
            if row["family"] == family and int(row["generation"]) >= 25
        )

    genes = record["settings"]["genes"]
    at_bounds = [
        float(row[gene]) in bounds for row in last if row["family"] in FAMILIES for gene, bounds in genes.items()
    ]
    ratios = {
        f"{family} {count}": per_tank(family, count) / max(per_tank("random", count), 0.1)
        for family in FAMILIES
        for count in COUNTS
    }
    capped = sum(int(row["capped"]) for row in log if row["family"] == "random")
    return ratios | {
        "gp under 3x": ratios["gp kills"] < 3,
        "genes at a bound": statistics.mean(at_bounds),
        "capped": capped,
        "seconds": record["seconds"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=2, help="runs at once")
    options = parser.parse_args()
    with concurrent.futures.ThreadPoolExecutor(options.jobs) as pool:
        runs = list(pool.map(lambda pair: measure(*pair), itertools.product("123", range(1, options.seeds + 1))))
    print_row("map", *runs[0])
    for index, map_name in enumerate("123"):
        own = runs[index * options.seeds :][: options.seeds]
        summaries = dict.fromkeys(own[0], statistics.median) | SUMMARIES
        print_row(map_name, *(f"{summary(run[name] for run in own):.2f}" for name, summary in summaries.items()))


if __name__ == "__main__":
    main()
