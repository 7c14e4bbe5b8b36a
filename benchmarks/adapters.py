"""Steps a second through Gymnasium or PettingZoo, with random actions. Prints one JSON line."""

import json
import sys
import time

import gymnasium
import numpy as np
from harness import ROOT

sys.path.insert(0, str(ROOT))
import evoarena

SECONDS, HORIZON, ENVIRONMENTS = 3.0, 200, 256


def main(game: str) -> None:
    rng = np.random.default_rng(0)
    if game == "arena":
        env = evoarena.parallel_env()
        rows, width = rng.integers(5, size=(HORIZON, 40)).tolist(), 40

        def play() -> None:
            env.reset()
            for row in rows:
                env.step(dict(zip(env.agents, row, strict=True)))
    else:
        envs = gymnasium.make_vec(f"evoarena/{game.title()}-v0", ENVIRONMENTS)
        envs.reset(seed=0)
        rows, width = rng.integers(envs.single_action_space.n, size=(HORIZON, ENVIRONMENTS)), ENVIRONMENTS

        def play() -> None:
            for row in rows:
                envs.step(row)

    play()
    rounds, started = 0, time.perf_counter()
    while (spent := time.perf_counter() - started) < SECONDS:
        play()
        rounds += 1
    print(json.dumps({"value": round(rounds * HORIZON * width / spent)}))


if __name__ == "__main__":
    main(sys.argv[1])
