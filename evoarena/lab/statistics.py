"""Comparing two sets of runs. Every number that goes in stands for one whole run."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from ecs.components import Array

SIGNIFICANCE = 0.05
FEWEST_RUNS = 2
_RESAMPLES = 4000


class Interval(NamedTuple):
    """An estimate with its 95% percentile-bootstrap interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return "{} [{}, {}]".format(*(f"{each:,.0f}" if abs(each) >= 1000 else f"{each:.3g}" for each in self))


@dataclasses.dataclass(frozen=True)
class Difference:
    first: Interval  # interquartile means
    second: Interval
    difference: Interval
    improvement: Interval  # the probability that a run of the first is higher; a tie counts half
    runs: tuple[int, int]
    paired: bool
    p_value: float


def interquartile_mean(values: Array, axis: int = -1) -> Array:
    return stats.trim_mean(values, 0.25, axis=axis)


def _bootstrap(statistic: Callable[..., Array], *samples: Array) -> Interval:
    value = float(statistic(*samples, axis=-1))
    if all(np.ptp(sample) == 0 for sample in samples):
        return Interval(value, value, value)
    result = stats.bootstrap(
        samples, statistic, n_resamples=_RESAMPLES, batch=500, method="percentile", rng=np.random.default_rng(0)
    )
    return Interval(value, *map(float, result.confidence_interval))


def summarise(values: Array) -> Interval:
    return _bootstrap(interquartile_mean, values)


def _share_positive(differences: Array, axis: int) -> Array:
    return (np.sign(differences).mean(axis=axis) + 1) / 2


def _share_higher(first: Array, second: Array, axis: int) -> Array:
    return _share_positive(first[..., :, None] - second[..., None, :], -1).mean(axis=-1)


def p_value(first: Array, second: Array, *, paired: bool) -> float:
    """Two-sided: Wilcoxon's signed-rank test within runs, Mann and Whitney's between them."""
    if not paired:
        return float(stats.mannwhitneyu(first, second).pvalue) if np.ptp(np.r_[first, second]) else 1.0
    differences = (first - second)[first != second]
    return float(stats.wilcoxon(differences).pvalue) if len(differences) >= FEWEST_RUNS else 1.0


def compare(first: Array, second: Array, *, paired: bool) -> Difference:
    """`paired` means that first[i] and second[i] come from the same run."""
    if paired:
        difference, improvement = summarise(first - second), _bootstrap(_share_positive, first - second)
    else:
        difference = _bootstrap(
            lambda a, b, axis: interquartile_mean(a, axis) - interquartile_mean(b, axis), first, second
        )
        improvement = _bootstrap(_share_higher, first, second)
    runs = len(first), len(second)
    return Difference(
        summarise(first),
        summarise(second),
        difference,
        improvement,
        runs,
        paired,
        p_value(first, second, paired=paired),
    )


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false claim among them all stays under the level tested."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted.tolist()


def verdict(result: Difference, adjusted_p: float, metric: str, first: str, second: str) -> str:
    if adjusted_p >= SIGNIFICANCE:
        return f"No evidence of a difference in {metric} between {first} and {second}."
    return f"In {metric}, {first} is {'higher' if result.improvement.value > 0.5 else 'lower'} than {second}."
