"""The compiled forward pass of every network: evolved, linear or DQN."""

from typing import Any, NamedTuple

import numpy as np

from brains.brain import Mind
from ecs.agents import Action, Observation
from ecs.clock import PLAYING, Episode, Stage
from ecs.components import Array, Record
from ecs.jit import kernel
from ecs.lanes import WIDTH, Lanes, load, maximum, minimum, multiply_add, splat, store
from ecs.system import Everywhere, Query, Table, system

IDENTITY, TANH, SIGMOID, RELU = range(4)
ACTIVATIONS = {"tanh": TANH, "sigmoid": SIGMOID, "relu": RELU}


class Layer(Record):
    """Policy p's [inputs, outputs] matrix starts at `weights_at + p * weights_step`; biases likewise."""

    inputs: int
    outputs: int
    activation: int
    biased: bool
    weights_at: int
    weights_step: int
    biases_at: int
    biases_step: int


class Networks(NamedTuple):
    parameters: Array  # flat, with WIDTH spare numbers at the end, because loads run past a short row
    layers: Any  # [layer] of Layer
    input_scale: Array  # [sensor]


class Decision(Record):
    world: int
    agent: int
    policy: int


@kernel
def _tanh(x: Lanes) -> Lanes:
    """Lambert's continued fraction, cut at nine terms: within 1e-5 everywhere."""
    x = minimum(maximum(x, -6.29), 6.29)
    square = x * x
    above = multiply_add(
        multiply_add(multiply_add(square + 990.0, square, 135135.0), square, 4729725.0), square, 34459425.0
    )
    below = multiply_add(multiply_add(square, 45.0, 13860.0), square, 945945.0)
    below = multiply_add(multiply_add(below, square, 16216200.0), square, 34459425.0)
    return x * above / below


@kernel
def _activate(x: Lanes, activation: int) -> Lanes:
    if activation == RELU:
        return maximum(x, 0.0)
    if activation == TANH:
        return _tanh(x)
    return multiply_add(_tanh(x * 0.5), 0.5, 0.5) if activation == SIGMOID else x


@kernel
def apply_layer(parameters: Array, layer: Layer, policy: int, inputs: Array, outputs: Array) -> None:
    """One layer for one observation, WIDTH outputs at a time."""
    weights_at, biases_at = layer.weights_at + policy * layer.weights_step, layer.biases_at + policy * layer.biases_step
    for first in range(0, layer.outputs, WIDTH):
        total = load(parameters, biases_at + first) if layer.biased else splat(0.0)
        for unit in range(layer.inputs):
            total = multiply_add(load(parameters, weights_at + unit * layer.outputs + first), inputs[unit], total)
        store(outputs, first, _activate(total, layer.activation))


@kernel
def highest(values: Array, count: int) -> int:
    """Index of the first highest of the first `count` values. NaN never wins."""
    best, best_value = 0, np.float32(-np.inf)
    for index in range(count):
        best, best_value = (index, values[index]) if values[index] > best_value else (best, best_value)
    return best


@kernel
def _action_code(outputs: Array, count: int, codes: Array) -> int:
    """The highest output's code or, with no codes, one bit for each positive output."""
    if len(codes):
        return int(codes[highest(outputs, count)])
    pressed = 0
    for button in range(count):
        pressed |= int(outputs[button] > 0.0) << button
    return pressed


@system(Stage.DECIDE)
def decide_by_network(
    agents: Query[Mind],
    episodes: Everywhere[Episode],
    mind: Everywhere[Mind],
    observation: Everywhere[Observation],
    action: Everywhere[Action],
    networks: Networks,
    codes: Array,
    batch: Any,  # [slot] of Decision
    activations: Array,  # [layer, slot, unit]
) -> None:
    """Goes layer by layer through a batch, so the processor overlaps independent decisions."""
    count = 0
    for world in range(len(episodes)):
        if episodes[world].phase == PLAYING:
            for agent in agents:
                if count == len(batch):
                    _decide_batch(count, batch, observation, action, networks, codes, activations)
                    count = 0
                batch[count].world, batch[count].agent = world, agent
                batch[count].policy = episodes[world].candidate + mind[world, agent].row
                count += 1
    _decide_batch(count, batch, observation, action, networks, codes, activations)


@kernel
def _decide_batch(
    count: int,
    batch: Any,
    observation: Everywhere[Observation],
    action: Everywhere[Action],
    networks: Networks,
    codes: Array,
    activations: Array,
) -> None:
    depth = len(networks.layers)
    for slot in range(count):
        senses, inputs = observation[batch[slot].world, batch[slot].agent], activations[0, slot]
        for sensor in range(len(senses)):
            inputs[sensor] = senses[sensor] * networks.input_scale[sensor]
    for index in range(depth):
        layer, inputs, outputs = networks.layers[index], activations[index], activations[index + 1]
        for slot in range(count):
            apply_layer(networks.parameters, layer, batch[slot].policy, inputs[slot], outputs[slot])
    for slot in range(count):
        code = _action_code(activations[depth, slot], networks.layers[depth - 1].outputs, codes)
        action[batch[slot].world, batch[slot].agent].code = code


@kernel
def _apply_to_candidates(
    parameters: Array, layer: Layer, policy: int, inputs: Array, outputs: Array, count: int
) -> None:
    """One layer over [unit, candidate] arrays, WIDTH candidates at a time."""
    weights_at, biases_at = layer.weights_at + policy * layer.weights_step, layer.biases_at + policy * layer.biases_step
    for first in range(0, count, WIDTH):
        for output in range(layer.outputs):
            total = splat(parameters[biases_at + output] if layer.biased else np.float32(0.0))
            for unit in range(layer.inputs):
                weight = parameters[np.uint64(weights_at + unit * layer.outputs + output)]
                total = multiply_add(load(inputs[unit], first), weight, total)
            store(outputs[output], first, _activate(total, layer.activation))


@system(Stage.DECIDE)
def choose_by_network(
    agents: Query[Mind],
    episode: Episode,
    mind: Table[Mind],
    observation: Table[Observation],
    action: Table[Action],
    networks: Networks,
    activations: Array,  # [layer, unit, candidate]
) -> None:
    for agent in agents:
        policy, count, features = episode.candidate + mind[agent].row, action[agent].candidates, observation[agent]
        for sensor in range(len(features)):
            for first in range(0, count, WIDTH):
                store(activations[0, sensor], first, load(features[sensor], first) * networks.input_scale[sensor])
        for index in range(len(networks.layers)):
            layer = networks.layers[index]
            _apply_to_candidates(networks.parameters, layer, policy, activations[index], activations[index + 1], count)
        action[agent].code = highest(activations[len(networks.layers), 0], count)
