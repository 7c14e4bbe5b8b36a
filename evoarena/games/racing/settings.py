"""Racing's settings. A road's median width is 10 units; times are in ticks."""

from typing import Annotated, Any, Literal

from pydantic import Field

from evoarena.games.settings import MAX_STEPS, Rules, gene_range
from genome.section import Section
from maps.tracks import TOUR


class CarSettings(Section):
    thrust: float = Field(0.025, gt=0, le=1)
    drag: float = Field(0.985, ge=0, le=1)
    top_speed: float = Field(1.4, gt=0, le=8)
    turn_rate: float = Field(0.06, gt=0, le=1)  # radians
    grip: float = Field(0.15, gt=0, le=1)  # share of a skid lost each tick
    radius: float = Field(0.8, gt=0, le=1.2)


class GeneRanges(Section):
    """A stronger engine widens the car; steering and grip add drag."""

    thrust: Annotated[list[float], gene_range(0.001, 1)] = [0.012, 0.05]
    turn_rate: Annotated[list[float], gene_range(0.001, 1)] = [0.03, 0.12]
    grip: Annotated[list[float], gene_range(0.001, 1)] = [0.05, 0.4]


class RacingFitness(Section):
    gate: float = 1.0
    speed: float = 100.0  # for each unit of distance a tick
    crash: float = -400.0
    close_call: float = -1.0  # a margin on known tracks is what carries a car round unknown ones
    speed_measure: Literal["progress", "distance"] = "progress"  # along the track, or wherever the car went


class RacingRules(Rules):
    map: str = TOUR
    laps: int = Field(2, ge=1, le=1000)  # that finish a race
    gate_timeout: int = Field(100, ge=1, le=100_000)
    random_start: bool = True  # at any gate, not the first
    sensors: Literal["fan", "classic"] = "fan"
    ray_length: float = Field(60.0, ge=1, le=400)
    step_cap: int = Field(1000, ge=1, le=MAX_STEPS)
    evaluation_step_cap: int = Field(10**8, ge=1, le=MAX_STEPS)  # the gate timeout ends a slow lap first
    car: CarSettings = CarSettings()
    genes: GeneRanges = GeneRanges()
    fitness: RacingFitness = RacingFitness()


CLASSIC: dict[str, Any] = {
    "map": "1",
    "random_start": False,
    "sensors": "classic",
    "step_cap": 20_000,
    "fitness": {"gate": 500.0, "speed": 1.0, "crash": 0.0, "close_call": 0.0, "speed_measure": "distance"},
    "brain": "mlp",
    "mlp": {"hidden": [10], "activation": "sigmoid"},
    "population": 10,
    "episodes": 1,
    "ga": {"selection": "roulette", "elites": 1},
    "weights": {
        "initial": 1.0,
        "crossover_rate": 1.0,
        "child_mutation_rate": 0.8,
        "mutation": "redraw",
        "mutation_rate": 0.05,
        "mutation_size": 1.0,
    },
}
TUNED: dict[str, Any] = {
    "brain": "mlp",
    "mlp": {"hidden": [8]},
    "optimiser": "cma",
    "population": 33,
    "episodes": 16,
    "retest": {"episodes": 200},
}
