import tracemalloc

import numpy as np
import pytest

from genome.optimisers import OPTIMISERS, GaSettings, GeneticAlgorithm, OptimiserSettings
from genome.selection import ranking, roulette, tournament
from genome.weights import LayerSize, Weights, WeightSettings

GENOTYPE = Weights([LayerSize(6, 3)], WeightSettings(mutation_rate=0.3))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("fitness", "shares"),
    [
        ([0, 0, 0, 0], [0.25] * 4),
        ([7, 7, 7, 7], [0.25] * 4),
        ([-2, -2, -2, -2], [0.25] * 4),
        ([1, 3, 0, 4], [0.125, 0.375, 0, 0.5]),
        ([-5, -4, -2, -1], [0, 0.125, 0.375, 0.5]),
        ([np.nan, 0, 0, np.nan], [0, 0.5, 0.5, 0]),
        ([1e308, 1e308, 0, 0], [0.5, 0.5, 0, 0]),
    ],
)
def test_roulette_shares(fitness, shares, rng):
    picks = roulette(np.array(fitness, float), 20_000, rng)
    assert np.bincount(picks, minlength=4) / 20_000 == pytest.approx(shares, abs=0.015)


def test_ties_favour_nobody_and_nan_never_wins(rng):
    fitness = np.array([np.nan, 2, 2, 2, 1])
    winners = np.bincount([ranking(fitness, rng)[0] for _ in range(3000)], minlength=5)
    assert winners / 3000 == pytest.approx([0, 1 / 3, 1 / 3, 1 / 3, 0], abs=0.03)
    assert 0 not in tournament(fitness, 200, 20, rng)


@pytest.mark.parametrize("name", OPTIMISERS)
def test_each_optimiser_climbs_a_hill_despite_nan(name, rng):
    optimiser = OPTIMISERS[name](GENOTYPE, 30, OptimiserSettings(), rng)
    for _ in range(200):
        fitness = -((optimiser.ask(rng) - 1.5) ** 2).sum(axis=1).astype(float)
        fitness[rng.integers(1, 30)] = np.nan
        optimiser.tell(fitness, rng)
    assert np.nanmax(fitness) > -0.2


def test_elites_and_kept_parents_carry_over_unchanged(rng):
    optimiser = GeneticAlgorithm(GENOTYPE, 20, OptimiserSettings(ga=GaSettings(elites=4, parents_kept=0.5)), rng)
    before = optimiser.ask(rng).copy()
    optimiser.tell(np.arange(20.0), rng)
    after, parents = optimiser.ask(rng), optimiser.parents
    assert parents[:4, 0].tolist() == [19, 18, 17, 16]
    assert (after[:12] == before[parents[:12, 0]]).all()
    assert set(parents[12:].ravel()) <= set(parents[4:12, 0])


def test_cma_keeps_weights_in_range_where_only_their_ratios_matter(rng):
    optimiser = OPTIMISERS["cma"](GENOTYPE, 30, OptimiserSettings(), rng)
    for _ in range(300):
        genomes = optimiser.ask(rng).astype(float)
        optimiser.tell(np.linalg.norm(genomes, axis=1), rng)
        assert abs(genomes).max() < 1e9


def test_a_large_cma_population_needs_memory_only_for_its_genomes(rng):
    optimiser = OPTIMISERS["cma"](Weights([LayerSize(200, 3)], WeightSettings()), 1000, OptimiserSettings(), rng)
    tracemalloc.start()
    optimiser.tell(optimiser.ask(rng)[:, 0].astype(float), rng)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50 * 2**20
