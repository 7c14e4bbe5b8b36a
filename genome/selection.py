"""Choosing parents. NaN never wins, and ties favour nobody."""

from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Fitness: TypeAlias = NDArray[np.float64]
Rows: TypeAlias = NDArray[np.int64]


def ranking(fitness: Fitness, rng: Generator, tie_break: Fitness | None = None) -> Rows:
    """Rows from best to worst. Ties go by `tie_break`, and then by chance."""
    shuffled = rng.permutation(len(fitness)) if tie_break is None else ranking(tie_break, rng)
    return shuffled[np.argsort(-fitness[shuffled], kind="stable")]  # NaN sorts last


def tournament(fitness: Fitness, count: int, size: int, rng: Generator) -> Rows:
    return ranking(fitness, rng)[rng.integers(len(fitness), size=(count, size)).min(axis=1)]


def roulette(fitness: Fitness, count: int, rng: Generator) -> Rows:
    """In proportion to fitness, measured from the worst if that is negative."""
    valid = np.isfinite(fitness)
    shares = np.where(valid, fitness - fitness.min(initial=0.0, where=valid), 0.0)
    if not shares.any():
        shares = valid.astype(float) if valid.any() else np.ones(len(fitness))
    shares /= shares.max()
    return rng.choice(len(fitness), count, p=shares / shares.sum())
