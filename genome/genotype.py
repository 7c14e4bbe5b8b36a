"""The interface of anything that can be sampled and bred."""

import contextlib
import random
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from deap import gp
from deap.tools import crossover, mutation
from numpy.random import Generator
from numpy.typing import NDArray

Genomes: TypeAlias = NDArray[np.float32]  # [individual, gene]
Pairs: TypeAlias = NDArray[np.int64]  # [child, 2]: rows of its parents


class Genotype:
    """This base is the empty genotype, of a brain that inherits nothing."""

    length = 0
    is_vector = True  # any real numbers make a valid genome, as CMA-ES and ES need

    def sample(self, count: int, rng: Generator) -> Genomes:
        return np.zeros((count, self.length), np.float32)

    def breed(self, genomes: Genomes, parents: Pairs, rng: Generator) -> Genomes:
        """One new row for each pair. Where there is no crossover it comes from the first parent."""
        return genomes[parents[:, 0]]

    def check(self, genomes: Genomes) -> None:
        """Raise ValueError unless a kernel can safely run these genomes."""
        if not np.isfinite(genomes).all():
            raise ValueError("a genome holds a number that is not finite")


class Joined(Genotype):
    """A brain's genome followed by a body's."""

    def __init__(self, brain: Genotype, body: Genotype) -> None:
        self.brain, self.body = brain, body
        self.length = brain.length + body.length
        self.is_vector = brain.is_vector

    def split(self, genomes: Genomes) -> tuple[Genomes, Genomes]:
        return genomes[:, : self.brain.length], genomes[:, self.brain.length :]

    def sample(self, count: int, rng: Generator) -> Genomes:
        return np.hstack([self.brain.sample(count, rng), self.body.sample(count, rng)])

    def breed(self, genomes: Genomes, parents: Pairs, rng: Generator) -> Genomes:
        brains, bodies = self.split(genomes)
        children = self.brain.breed(brains, parents, rng)
        return np.hstack([children, self.body.breed(bodies, parents, rng)]) if self.body.length else children

    def check(self, genomes: Genomes) -> None:
        for part, rows in zip((self.brain, self.body), self.split(genomes), strict=True):
            part.check(rows)


@contextlib.contextmanager
def deap_random(rng: Generator) -> Iterator[random.Random]:
    """Make DEAP's operators draw from `rng` and leave the global generator alone."""
    private = random.Random(int(rng.integers(2**63)))
    modules: list[Any] = [gp, crossover, mutation]
    for module in modules:
        module.random = private
    try:
        yield private
    finally:
        for module in modules:
            module.random = random
