"""Measure MAgent2 battle agent-steps/s (random actions, 13x13x5 views) on one CPU core.
Requires: pip install magent2==0.3.4
"""

import argparse
import json
import os
import statistics
import time
from collections.abc import Callable
from importlib.metadata import version

os.environ["OMP_NUM_THREADS"] = "1"
os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"

import numpy as np
from magent2.environments import battle_v4

HORIZON = 200


def median_rate(work: Callable[[], int], seconds: float = 2.0) -> float:
    """Return the median units/s of three timed runs, after a warm-up."""
    work()
    rates = []
    for _ in range(3):
        done, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < seconds:
            done += work()
        rates.append(done / elapsed)
    return statistics.median(rates)


def main() -> None:
    """Run one configuration and print one JSON line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--api", choices=["parallel", "grid", "grid-no-obs"], default="grid")
    parser.add_argument("--map-size", type=int, default=25)
    args = parser.parse_args()
    env = battle_v4.parallel_env(map_size=args.map_size, max_cycles=HORIZON, seed=0)
    agents = len(env.possible_agents)
    n_actions = env.action_space(env.possible_agents[0]).n
    actions = np.random.default_rng(0).integers(n_actions, size=(HORIZON, agents), dtype=np.int32)
    action_lists = actions.tolist()

    def parallel_episode() -> int:
        env.reset()
        steps = 0
        for row in action_lists:
            if not env.agents:
                break
            steps += len(env.agents)
            env.step(dict(zip(env.agents, row)))
        return steps

    def grid_episode() -> int:
        env.reset()
        world, steps = env.env, 0
        teams = world.get_handles()
        for row in actions:
            offset = 0
            for team in teams:
                alive = world.get_num(team)
                if args.api == "grid":
                    world.get_observation(team)
                world.set_action(team, row[offset : offset + alive])
                offset += alive
            steps += offset
            finished = world.step()
            for team in teams:
                world.get_reward(team)
            world.clear_dead()
            if finished:
                break
        return steps

    value = median_rate(parallel_episode if args.api == "parallel" else grid_episode)
    work = f"battle_v4, {agents} agents, map {args.map_size}, random actions, {args.api} API"
    result = {"peer": "magent2", "version": version("magent2"), "work": work}
    print(json.dumps({**result, "unit": "agent-steps/s", "value": round(value)}))


if __name__ == "__main__":
    main()
