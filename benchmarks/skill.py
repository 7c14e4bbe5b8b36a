"""Trains from scratch and scores the champions on unseen episodes. Prints each seed, and the median."""

import argparse
import concurrent.futures
import shutil
import statistics
import tempfile
from pathlib import Path

from harness import evaluated, fixed_player, print_row, record_of, trained

CLASSIC_BOARD = "rows=30 columns=30 step_cap=2000 evaluation_step_cap=2000"
HEADLINE = {"arena": "kills", "asteroids": "survival_seconds", "racing": "laps", "snake": "length", "tetris": "lines"}
# By name: the game, its settings, the episodes of the test, and the rules that the test changes.
TARGETS = {
    "arena": ("arena", "preset=expert minutes=3", 200, "map=2"),
    "asteroids": ("asteroids", "minutes=2", 300, ""),
    "racing": ("racing", "minutes=2 workers=1", 200, ""),
    "snake": ("snake", "minutes=0.5", 500, ""),
    "snake30": ("snake", f"minutes=2 {CLASSIC_BOARD}", 500, ""),
    "tetris": ("tetris", "minutes=1.5", 2000, ""),
    "tetris_expert": ("tetris", "preset=expert minutes=12 workers=1", 2000, ""),
}
# By game: its classic preset as it is, then with the changes that show what holds it back.
CLASSIC = {
    "asteroids": [
        "generations=31",
        "generations=200 optimiser=cma population=65 episodes=4",
        "generations=31 assists=false",
        "generations=31 sensors=radar",
        "generations=31 assists=false sensors=radar",
    ],
    "racing": ["generations=200"],
    "snake": ["generations=5000", "generations=500", "generations=500 weights.mutation_size=0.2"],
    "tetris": ["generations=40"],
}


def summary(values: list[float]) -> str:
    return f"{statistics.median(values):,.4g} ({', '.join(f'{value:,.4g}' for value in values)})"


def targets(options: argparse.Namespace) -> None:
    """One run at a time."""
    for name in options.only or TARGETS:
        game, assignments, episodes, test_rules = TARGETS[name]
        shorter = f"minutes={options.minutes}" if options.minutes else ""
        for seed in options.seeds:
            with trained(game, f"{assignments} {shorter} seed={seed}") as run:
                metrics = evaluated(run, episodes, test_rules)["metrics"]
                shown = [
                    f"{key} {each['mean']:,.5g} [{each['low']:,.5g}, {each['high']:,.5g}], median {each['median']:,.5g}"
                    for key, each in metrics.items()
                ]
                print_row(name, f"seed {seed}", f"{record_of(run)['generations']} generations", *shown)
                for track in options.tracks * (game == "racing"):
                    ours, script = (
                        evaluated(each, 20, f"map={track}")["metrics"]
                        for each in (run, fixed_player(game, "scripted", run))
                    )
                    print_row(
                        "",
                        track.name,
                        f"laps {ours['laps']['mean']:.2f}",
                        f"speed {ours['speed']['mean']:.3f}",
                        f"scripted {script['speed']['mean']:.3f}",
                    )
                if options.keep:
                    shutil.copy(run / "champion.json", options.keep / f"{name}_{seed}.json")


def headline(game: str, assignments: str) -> float:
    with trained(game, f"{assignments} workers=1 retest.candidates=3 retest.episodes=6") as run:
        return evaluated(run, 30)["metrics"][HEADLINE[game]]["mean"]


def brains(options: argparse.Namespace) -> None:
    """Every learning brain in every game, for a few seconds on one core, beside the fixed players."""
    kinds = ("dqn", "gp", "mlp", "linear")
    print_row("game", "random", "scripted", *kinds)
    with concurrent.futures.ThreadPoolExecutor(2) as pool, tempfile.TemporaryDirectory() as scratch:
        for game in options.only or HEADLINE:
            fixed = [
                evaluated(fixed_player(game, kind, Path(scratch)), 100)["metrics"][HEADLINE[game]]
                for kind in ("random", "scripted")
            ]
            runs = [
                [
                    pool.submit(headline, game, f"brain={kind} seed={seed} minutes={options.minutes or 0.05}")
                    for seed in options.seeds
                ]
                for kind in kinds
            ]
            print_row(
                f"{game}: {HEADLINE[game]}",
                *(f"{each['mean']:,.3g}" for each in fixed),
                *(summary([run.result() for run in own]) for own in runs),
            )


def classic(options: argparse.Namespace) -> None:
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        runs = {
            (game, changes): [
                pool.submit(headline, game, f"preset=classic seed={seed} {changes}") for seed in options.seeds
            ]
            for game in options.only or CLASSIC
            for changes in CLASSIC[game]
        }
        for (game, changes), own in runs.items():
            print_row(game, changes, HEADLINE[game], summary([run.result() for run in own]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["targets", "brains", "classic"])
    parser.add_argument("only", nargs="*", help="the rows to run")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--minutes", type=float, help="of each run, in place of the table's own")
    parser.add_argument("--tracks", type=Path, nargs="*", default=[], help="circuits on which to test racing champions")
    parser.add_argument("--keep", type=Path, help="a folder for the champions")
    options = parser.parse_args()
    {"targets": targets, "brains": brains, "classic": classic}[options.table](options)


if __name__ == "__main__":
    main()
