"""Whole runs on one core, each beside its peer. The two sides alternate, and medians are compared."""

import argparse
import functools
import json
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness import ROOT, on_one_core, output_of, print_row, record_of, trained

NO_DQN = "tanks.dqn=0 tanks.gp=30"
NO_RETEST = "retest.candidates=1 retest.episodes=1 evaluation_step_cap=10"  # it is outside `seconds` anyway


def tiled_map(folder: Path, across: int, down: int) -> Path:
    """Copies of map 1 side by side, with the walls between them opened."""
    inner = [line[1:-1].ljust(46) for line in (ROOT / "maps/map1.txt").read_text().splitlines()[1:-1]]
    rows = ["#" + "  ".join([line] * across) + "#" for line in inner]
    gap, edge = ["#" + " " * (48 * across - 2) + "#"] * 2, ["#" * 48 * across]
    file = folder / f"{across}x{down}.txt"
    file.write_text("\n".join(edge + (rows + gap) * (down - 1) + rows + edge))
    return file


def ours(game: str, assignments: str, count: str, seconds: float, seed: int) -> float:
    with trained(game, f"{assignments} {NO_RETEST} workers=1 seed={seed} minutes={seconds / 60}") as run:
        record = record_of(run)
    return record[count] / record["seconds"]


def script(python: str, command: str, seconds: float, seed: int) -> float:
    file, *options = command.split()
    return json.loads(output_of([python, ROOT / "benchmarks" / file, *options]))["value"]


def rows(peer_python: str, scratch: Path) -> dict[str, tuple[Callable[..., float], str, Callable[..., float], str]]:
    """By name: our measurement, the peer's name, its measurement, and the unit."""

    def run(game: str, assignments: str, count: str = "ticks") -> Callable[..., float]:
        return functools.partial(ours, game, assignments, count)

    def peer(command: str) -> Callable[..., float]:
        return functools.partial(script, peer_python, f"peers/{command}")

    def adapter(name: str) -> Callable[..., float]:
        return functools.partial(script, sys.executable, f"adapters.py {name}")

    snake, tetris = peer("jumanji_steps.py --seconds 1"), peer("jumanji_steps.py --game tetris --batch 64 --seconds 1")
    crowd = f"map={tiled_map(scratch, 5, 2)} tanks.dqn=0 tanks.gp=300 tanks.random=100"
    army = f"map={tiled_map(scratch, 5, 5)} tanks.dqn=0 tanks.gp=750 tanks.random=250"
    classic = "preset=classic population=1000"
    return {
        "arena, 15 learning DQNs": (run("arena", ""), "plain arena", peer("plain_arena.py"), "ticks"),
        "arena, 30 GP": (run("arena", NO_DQN), "plain arena, no DQN", peer("plain_arena.py --no-dqn"), "ticks"),
        "16 arenas": (
            run("arena", f"{NO_DQN} arenas=16", "agent_steps"),
            "MAgent2, 40 agents",
            peer("magent2_battle.py"),
            "agent-steps",
        ),
        "400 tanks": (run("arena", crowd), "our 40 tanks", run("arena", NO_DQN), "ticks"),
        "1,000 tanks": (
            run("arena", army, "agent_steps"),
            "MAgent2, 1,058 agents",
            peer("magent2_battle.py --map-size 115"),
            "agent-steps",
        ),
        "Tetris placement 20x10": (run("tetris", "rows=20 step_cap=5000"), "Jumanji Tetris", tetris, "pieces"),
        "classic Snake 10x10": (run("snake", f"{classic} rows=10 columns=10"), "Jumanji Snake", snake, "steps"),
        "classic Asteroids": (run("asteroids", classic), "Jumanji Snake", snake, "steps"),
        "classic racing": (run("racing", classic), "Jumanji Snake", snake, "steps"),
        "classic Tetris": (run("tetris", classic), "Jumanji Snake", snake, "steps"),
        "Gymnasium vector Snake": (
            adapter("snake"),
            "Jumanji Snake, random actions",
            peer("jumanji_steps.py --policy random --seconds 1"),
            "steps",
        ),
        "PettingZoo arena": (
            adapter("arena"),
            "MAgent2, parallel API",
            peer("magent2_battle.py --api parallel"),
            "agent-steps",
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_python", help="a Python that has peers/requirements.txt installed")
    parser.add_argument("only", nargs="*", help="parts of the names of the rows to run")
    parser.add_argument("--seconds", type=float, default=5.0, help="of each of our runs")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    on_one_core()
    print_row("Work", "Ours a second", "Peer", "Peer's a second", "Ratio")
    with tempfile.TemporaryDirectory() as scratch:
        for name, (our_side, peer_name, peer_side, unit) in rows(options.peer_python, Path(scratch)).items():
            if not options.only or any(part in name for part in options.only):
                pairs = [
                    (our_side(options.seconds, seed), peer_side(options.seconds, seed))
                    for seed in range(options.repeats)
                ]
                our_rate, peer_rate = map(statistics.median, zip(*pairs, strict=True))
                print_row(
                    name, f"{our_rate:,.0f} {unit}", peer_name, f"{peer_rate:,.0f}", f"{our_rate / peer_rate:.3g}x"
                )


if __name__ == "__main__":
    main()
