"""Optimisers behind one ask/tell interface. They never run a game, and their state is arrays."""

import abc
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field

from genome.genotype import Genomes, Genotype, Pairs
from genome.section import Section
from genome.selection import Fitness, ranking, roulette, tournament
from genome.weights import LARGEST_WEIGHT

State: TypeAlias = dict[str, NDArray[Any]]
NO_PARENT = -1


class GaSettings(Section):
    selection: Literal["tournament", "roulette"] = "tournament"
    tournament: int = Field(5, ge=1, le=1000)
    elites: int = Field(2, ge=0, le=100_000)  # the best stay unchanged, and are tested again
    parents_kept: float = Field(0.0, ge=0, le=0.9)  # share of the next generation that the parents fill


class CmaSettings(Section):
    sigma: float = Field(0.5, gt=0, le=100)
    full_up_to: int = Field(200, ge=0, le=2000)  # weights; larger networks get a diagonal covariance


class EsSettings(Section):
    sigma: float = Field(0.1, gt=0, le=100)
    learning_rate: float = Field(0.03, gt=0, le=100)
    decay: float = Field(0.002, ge=0, le=1)  # share of each weight lost a generation


class OptimiserSettings(Section):
    optimiser: Literal["ga", "cma", "es"] = "ga"
    ga: GaSettings = GaSettings()
    cma: CmaSettings = CmaSettings()
    es: EsSettings = EsSettings()


class Optimiser(abc.ABC):
    has_centre = False  # whether row 0 of `ask` is the mean of the search distribution
    uses_blas = False

    def __init__(self, genotype: Genotype, size: int, settings: OptimiserSettings, rng: Generator) -> None:
        self.genotype, self.size, self.settings = genotype, size, settings
        self.parents: Pairs = np.full((size, 2), NO_PARENT)  # rows in the generation before

    @abc.abstractmethod
    def ask(self, rng: Generator) -> Genomes:
        """This generation's candidates."""

    @abc.abstractmethod
    def tell(self, fitness: Fitness, rng: Generator) -> None:
        """Higher is better."""

    @abc.abstractmethod
    def state(self) -> State:
        """Everything that `tell` leaves for the next `ask`."""

    def restore(self, saved: State) -> None:
        for name, array in self.state().items():
            array[...] = saved[name]


class GeneticAlgorithm(Optimiser):
    def __init__(self, genotype: Genotype, size: int, settings: OptimiserSettings, rng: Generator) -> None:
        super().__init__(genotype, size, settings, rng)
        self._genomes = genotype.sample(size, rng)

    def ask(self, rng: Generator) -> Genomes:
        return self._genomes

    def tell(self, fitness: Fitness, rng: Generator) -> None:
        settings = self.settings.ga
        elites = ranking(fitness, rng)[: min(settings.elites, self.size - 1)]
        kept = self._select(fitness, int(settings.parents_kept * (self.size - len(elites))), rng)
        survivors = np.concatenate([elites, kept])
        wanted = 2 * (self.size - len(survivors))
        mates = (np.resize(kept, wanted) if len(kept) else self._select(fitness, wanted, rng)).reshape(-1, 2)
        mates[len(kept) // 2 :] = mates[len(kept) // 2 :, ::-1]  # a couple's second child takes after the other
        children = self.genotype.breed(self._genomes, mates, rng)
        self._genomes = np.concatenate([self._genomes[survivors], children]) if len(survivors) else children
        self.parents = np.concatenate([np.stack([survivors, np.full_like(survivors, NO_PARENT)], axis=1), mates])

    def _select(self, fitness: Fitness, count: int, rng: Generator) -> NDArray[np.int64]:
        if self.settings.ga.selection == "roulette":
            return roulette(fitness, count, rng)
        return tournament(fitness, count, self.settings.ga.tournament, rng)

    def state(self) -> State:
        return {"genomes": self._genomes, "parents": self.parents}

    def restore(self, saved: State) -> None:
        self.genotype.check(saved["genomes"])
        super().restore(saved)


class EvolutionStrategy(Optimiser):
    """Mirrored Gaussian samples, ranked, and an Adam step along the gradient that they estimate."""

    has_centre = True
    _MOMENTUM, _SCALE_MEMORY = 0.9, 0.99

    def __init__(self, genotype: Genotype, size: int, settings: OptimiserSettings, rng: Generator) -> None:
        super().__init__(genotype, size, settings, rng)
        self._centre = genotype.sample(1, rng)[0]
        self._moments = np.zeros((2, genotype.length))
        self._steps = np.zeros((), np.int64)

    def ask(self, rng: Generator) -> Genomes:
        self._noise = rng.standard_normal(((self.size - 1) // 2, len(self._centre)), np.float32)
        genomes = np.tile(self._centre, (self.size, 1))  # an even size leaves the centre in row 1 as well
        first = self.size - 2 * len(self._noise)
        genomes[first::2] += self.settings.es.sigma * self._noise
        genomes[first + 1 :: 2] -= self.settings.es.sigma * self._noise
        return genomes

    def tell(self, fitness: Fitness, rng: Generator) -> None:
        sampled = np.nan_to_num(fitness[self.size - 2 * len(self._noise) :], nan=-np.inf)
        ordered = np.sort(sampled)
        ranks = ordered.searchsorted(sampled, "left") + ordered.searchsorted(sampled, "right")  # ties share one
        gradient = np.einsum("i,ij->j", (ranks[::2] - ranks[1::2]) / len(sampled) ** 2, self._noise)
        self._steps += 1
        memory = np.array([[self._MOMENTUM], [self._SCALE_MEMORY]])
        self._moments[:] = memory * self._moments + (1 - memory) * [gradient, gradient**2]
        mean, square = self._moments / (1 - memory**self._steps)
        self._centre *= 1 - self.settings.es.decay
        self._centre += self.settings.es.learning_rate * mean / (np.sqrt(square) + 1e-12)

    def state(self) -> State:
        return {"centre": self._centre, "moments": self._moments, "steps": self._steps}


class CmaEs(Optimiser):
    """CMA-ES from the `cmaes` library."""

    has_centre = uses_blas = True
    _STATE = ("_mean", "_C", "_sigma", "_p_sigma", "_pc", "_g")  # the library saves only by pickle
    _MOST_PRODUCTS = 2**25  # a full update holds every sample's outer product twice: 512 MiB
    _SHRINK = 2.0**-10

    def __init__(self, genotype: Genotype, size: int, settings: OptimiserSettings, rng: Generator) -> None:
        import cmaes

        super().__init__(genotype, size, settings, rng)
        fits = genotype.length <= settings.cma.full_up_to and size * genotype.length**2 <= self._MOST_PRODUCTS
        strategy = cmaes.CMA if fits else cmaes.SepCMA
        start = genotype.sample(1, rng)[0].astype(np.float64)
        self._strategy: Any = strategy(start, settings.cma.sigma, population_size=size - 1)

    def ask(self, rng: Generator) -> Genomes:
        self._strategy.reseed_rng(int(rng.integers(2**32)))
        self._samples = [self._strategy.ask() for _ in range(self.size - 1)]
        return np.array([self._strategy.mean, *self._samples], np.float32)

    def tell(self, fitness: Fitness, rng: Generator) -> None:
        order = ranking(fitness[1:], rng)
        self._strategy.tell([(self._samples[row], float(rank)) for rank, row in enumerate(order)])
        # Where only the weights' ratios matter, they grow without end. Scaling the whole search changes no decision.
        if abs(self._strategy.mean).max() > LARGEST_WEIGHT:
            self._strategy._mean *= self._SHRINK
            self._strategy._sigma *= self._SHRINK

    def state(self) -> State:
        return {name: np.asarray(getattr(self._strategy, name)) for name in self._STATE}

    def restore(self, saved: State) -> None:
        for name in self._STATE:
            setattr(self._strategy, name, saved[name].copy() if saved[name].ndim else saved[name].item())


OPTIMISERS: dict[str, type[Optimiser]] = {"ga": GeneticAlgorithm, "cma": CmaEs, "es": EvolutionStrategy}
