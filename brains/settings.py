"""Settings of every kind of brain."""

from typing import Annotated, Literal

from pydantic import Field

from genome.section import Probability, Section
from genome.trees import GpSettings
from genome.weights import WeightSettings

MAX_LAYERS, MAX_UNITS = 8, 1024
Hidden = Annotated[list[Annotated[int, Field(ge=1, le=MAX_UNITS)]], Field(max_length=MAX_LAYERS - 1)]
Activation = Literal["tanh", "sigmoid", "relu"]


class MlpSettings(Section):
    hidden: Hidden = [16]
    activation: Activation = "tanh"
    biases: bool = True


class DqnSettings(Section):
    hidden: Hidden = [64, 64]
    batch: int = Field(32, ge=1, le=4096)
    train_every: int = Field(4, ge=1, le=100_000)  # ticks
    learning_rate: float = Field(1e-3, gt=0, le=1)
    discount: Probability = 0.97
    return_steps: int = Field(8, ge=1, le=256)  # rewards summed before the target network takes over
    replay: int = Field(10_000, ge=256, le=10_000_000)  # steps that each learner remembers
    warm_up: int = Field(64, ge=1, le=10_000_000)  # ticks before the first update
    sync_every: int = Field(100, ge=1, le=1_000_000)  # updates between copies to the target network
    epsilon_start: Probability = 1.0
    epsilon_end: Probability = 0.05
    epsilon_ticks: int = Field(6000, ge=1, le=10**9)  # over which epsilon falls
    device: str = "cpu"  # where torch trains, such as "cuda"; acting stays on the processor
    inherit: bool = True  # whether a child starts from its first parent's trained weights
    generation_ticks: int = Field(2000, ge=10, le=100_000)  # solo games: the length of a generation
    worlds: int = Field(8, ge=1, le=256)  # solo games: episodes played side by side


class BrainSettings(Section):
    mlp: MlpSettings = MlpSettings()
    weights: WeightSettings = WeightSettings()
    gp: GpSettings = GpSettings()
    dqn: DqnSettings = DqnSettings()
