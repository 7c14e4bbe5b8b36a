import numpy as np
import pytest

from evoarena.lab.statistics import SIGNIFICANCE, compare, holm, p_value, summarise, verdict


@pytest.mark.parametrize("paired", [False, True])
def test_a_planted_difference_is_found_and_measured(paired):
    rng = np.random.default_rng(0)
    results = [compare(rng.normal(2, 1, 12), rng.normal(0, 1, 12), paired=paired) for _ in range(40)]
    assert np.mean([each.p_value < SIGNIFICANCE for each in results]) >= 0.9
    assert np.mean([each.difference.low < 2 < each.difference.high for each in results]) >= 0.85
    assert np.mean([each.improvement.value for each in results]) == pytest.approx(0.92, abs=0.03)
    assert verdict(results[0], 0.001, "kills", "A", "B") == "In kills, A is higher than B."


@pytest.mark.parametrize(("paired", "draw"), [(False, "exponential"), (False, "poisson"), (True, "exponential")])
def test_with_no_difference_at_most_one_study_in_twenty_claims_one(paired, draw):
    sample, studies = getattr(np.random.default_rng(1), draw), 600
    p_values = [[p_value(sample(3, 10), sample(3, 10), paired=paired) for _ in range(4)] for _ in range(studies)]
    assert np.mean([min(holm(each)) < SIGNIFICANCE for each in p_values]) <= 0.065


def test_identical_runs_are_no_evidence():
    for paired in (False, True):
        result = compare(np.ones(5), np.ones(5), paired=paired)
        assert (
            verdict(result, result.p_value, "kills", "A", "B")
            == "No evidence of a difference in kills between A and B."
        )


def test_holms_adjustment():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_the_interquartile_mean_ignores_a_wild_run():
    assert summarise(np.array([1, 2, 3, 1e9])).value == 2.5
