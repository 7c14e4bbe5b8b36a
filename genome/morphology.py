"""Body genes. A genome holds each as a share of its range, from -1 to 1."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from deap import base, tools
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field

from genome.genotype import Genomes, Genotype, Pairs, deap_random
from genome.section import Probability, Section

GENE_DECIMALS = 4  # bodies are rounded before they play, so that logs state them exactly


@dataclasses.dataclass(frozen=True)
class Gene:
    name: str
    low: float
    high: float
    usual: float  # the value when bodies do not evolve


class BodySettings(Section):
    evolve: bool = False
    crossover: Probability = 0.7
    mutation: Probability = 0.3  # for each gene
    mutation_size: float = Field(0.12, ge=0, le=1)  # standard deviation, as a share of the range


class Morphology(Genotype):
    """With `evolve` off the genome is empty and every body is the usual one."""

    def __init__(self, genes: Sequence[Gene], settings: BodySettings) -> None:
        self.genes, self.settings = tuple(genes), settings
        self.length = len(genes) if settings.evolve else 0
        self._low = np.array([gene.low for gene in genes])
        self._high = np.array([gene.high for gene in genes])
        self._toolbox: Any = base.Toolbox()
        self._toolbox.register("mate", tools.cxUniform, indpb=0.5)
        self._toolbox.register(
            "mutate", tools.mutGaussian, mu=0.0, sigma=2 * settings.mutation_size, indpb=settings.mutation
        )

    def sample(self, count: int, rng: Generator) -> Genomes:
        return rng.uniform(-1, 1, (count, self.length)).astype(np.float32)

    def breed(self, genomes: Genomes, parents: Pairs, rng: Generator) -> Genomes:
        children = []
        with deap_random(rng) as chance:
            for child, mate in genomes[parents].tolist():
                if chance.random() < self.settings.crossover:
                    self._toolbox.mate(child, mate)
                children.append(self._toolbox.mutate(child)[0])
        return np.array(children, np.float32).reshape(len(parents), self.length).clip(-1, 1)

    def express(self, genomes: Genomes) -> NDArray[np.float64]:
        """[individual, gene] in each gene's own unit."""
        if not self.length:
            return np.tile([gene.usual for gene in self.genes], (len(genomes), 1))
        values = self._low + (self._high - self._low) * (genomes + 1.0) / 2
        bodies: NDArray[np.float64] = values.round(GENE_DECIMALS).clip(self._low, self._high)
        return bodies
