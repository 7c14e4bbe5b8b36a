"""Kills runs with SIGKILL at random moments, resumes them, and compares every byte with a straight run's."""

import argparse
import random
import subprocess
import tempfile
import time
from pathlib import Path

from harness import COMMAND, output_of, print_row, settings, trained

# Each lasts a few seconds, so that kills land before, between and during checkpoints.
RUNS = {
    "arena": "generations=40 step_cap=500",
    "asteroids": "generations=100 step_cap=400",
    "racing": "generations=300 map=2 step_cap=200",
    "snake": "generations=40 brain=dqn dqn.generation_ticks=400",
    "tetris": "generations=150 step_cap=150",
}


def results_of(run: Path) -> dict[Path, bytes]:
    return {
        file.relative_to(run): file.read_bytes()
        for file in (*run.glob("*.csv"), *run.glob("champion*/*"), run / "champion.json")
    }


def killed_and_resumed(game: str, assignments: str, run: Path, kills: int, chance: random.Random) -> int:
    """Each kill comes at a random moment in the next stretch of generations. Returns how many landed."""
    generations, landed = int(assignments.split()[0].partition("=")[2]), 0
    arguments = ["run", game, "--headless", "--out", str(run), *settings(assignments)]
    for kill in range(kills):
        with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            process.stdout.readline()  # the run is open
            while process.poll() is None and not (run / f"gen_{kill * (generations - 8) // kills}.csv").exists():
                time.sleep(0.001)
            time.sleep(chance.uniform(0, 0.05))
            landed += process.poll() is None
            process.kill()
        arguments = ["resume", str(run), "--headless"]
    output_of([*COMMAND, *arguments])
    return landed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=list(RUNS))
    parser.add_argument("--kills", type=int, default=20)
    options = parser.parse_args()
    for game in options.games:
        assignments = f"{RUNS[game]} seed=1 workers=1 retest.episodes=2"
        with trained(game, assignments) as straight, tempfile.TemporaryDirectory() as scratch:
            landed = killed_and_resumed(game, assignments, Path(scratch), options.kills, random.Random(0))
            print_row(
                game,
                f"{landed} kills",
                "same bytes" if results_of(Path(scratch)) == results_of(straight) else "DIFFERENT",
            )


if __name__ == "__main__":
    main()
