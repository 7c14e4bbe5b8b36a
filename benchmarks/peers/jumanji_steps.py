"""Measure Jumanji Snake (10x10) and Tetris (20x10) steps/s under jit+vmap+scan on one CPU core.
Requires: pip install jumanji==1.1.2 jax==0.10.2 dm-tree==0.1.10
"""

import argparse
import itertools
import json
import os
import statistics
import time
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"

import jax
import jax.numpy as jnp
import jumanji
from jumanji.wrappers import AutoResetWrapper

HORIZON = 64
ROWS = {"snake": 10, "tetris": 20}
ENV_IDS = {"snake": "Snake-v1", "tetris": "Tetris-v0"}
LAYERS = {"snake": (10, 16, 16, 4), "tetris": (216, 16, 40)}
Weights = list[tuple[jax.Array, jax.Array]]


def median_rate(work: Callable[[], int], seconds: float) -> float:
    """Return the median units/s of three timed runs, after a warm-up."""
    work()
    work()
    rates = []
    for _ in range(3):
        done, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < seconds:
            done += work()
        rates.append(done / elapsed)
    return statistics.median(rates)


def features(game: str, state: Any, obs: Any) -> jax.Array:
    """Snake: free directions, fruit offset, head, length, age. Tetris: board and piece."""
    if game == "tetris":
        return jnp.concatenate([obs.grid.ravel(), obs.tetromino.ravel()]).astype(jnp.float32)
    head, fruit = state.head_position, state.fruit_position
    scalars = [fruit.row - head.row, fruit.col - head.col, head.row, head.col]
    scalars += [state.length, state.step_count / 100]
    return jnp.concatenate([obs.action_mask.astype(jnp.float32), jnp.stack(scalars) / 10])


def forward(weights: Weights, x: jax.Array) -> jax.Array:
    """Apply one ReLU MLP."""
    for w, b in weights[:-1]:
        x = jax.nn.relu(x @ w + b)
    w, b = weights[-1]
    return x @ w + b


def measure(game: str, policy: str, batch: int, auto_reset: bool, seconds: float) -> float:
    """Return env steps/s; without auto-reset, steps after game over are counted too."""
    env = jumanji.make(ENV_IDS[game], num_rows=ROWS[game], num_cols=10)
    if auto_reset:
        env = AutoResetWrapper(env)
    sizes = LAYERS[game]
    key = jax.random.PRNGKey(0)
    population: Weights = []
    for n_in, n_out in itertools.pairwise(sizes):
        key, w_key, b_key = jax.random.split(key, 3)
        w = jax.random.normal(w_key, (batch, n_in, n_out))
        population.append((w, jax.random.normal(b_key, (batch, n_out))))

    def keep(obs: Any) -> Any:
        """Drop Snake's image when the MLP never reads it, so that XLA need not build it."""
        return obs._replace(grid=None) if (game, policy) == ("snake", "mlp") else obs

    def advance(weights: Weights, state: Any, obs: Any, choice: jax.Array) -> tuple[Any, Any]:
        if policy == "mlp":
            logits = forward(weights, features(game, state, obs))
            choice = jnp.argmax(jnp.where(obs.action_mask.ravel(), logits, -jnp.inf))
        action = choice if game == "snake" else jnp.stack([choice // 10, choice % 10])
        state, step = env.step(state, action)
        return (state, keep(step.observation)), step.reward

    @jax.jit
    def rollout(weights: Weights, carry: Any, choices: jax.Array) -> tuple[Any, jax.Array]:
        def tick(now: Any, choice: jax.Array) -> tuple[Any, jax.Array]:
            return jax.vmap(advance)(weights, *now, choice)

        carry, rewards = jax.lax.scan(tick, carry, choices)
        return carry, rewards.sum(0)

    choices = jax.random.randint(key, (HORIZON, batch), 0, sizes[-1])
    state, step = jax.jit(jax.vmap(env.reset))(jax.random.split(key, batch))
    start = (state, keep(step.observation))

    def work() -> int:
        jax.block_until_ready(rollout(population, start, choices))
        return HORIZON * batch

    return median_rate(work, seconds)


def main() -> None:
    """Run one configuration and print one JSON line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", choices=sorted(ROWS), default="snake")
    parser.add_argument("--policy", choices=["random", "mlp"], default="mlp")
    parser.add_argument("--batch", type=int, default=256)
    parser.add_argument("--no-reset", action="store_true")
    parser.add_argument("--seconds", type=float, default=2.0)
    args = parser.parse_args()
    value = measure(args.game, args.policy, args.batch, not args.no_reset, args.seconds)
    net = "-".join(map(str, LAYERS[args.game]))
    policy = f"one {net} MLP per env" if args.policy == "mlp" else "random actions"
    reset = "no reset" if args.no_reset else "auto-reset"
    work = f"{ENV_IDS[args.game]} {ROWS[args.game]}x10, {policy}, {reset}, batch {args.batch}"
    result = {"peer": "jumanji", "version": version("jumanji"), "work": work}
    print(json.dumps({**result, "unit": "env steps/s", "value": round(value)}))


if __name__ == "__main__":
    main()
