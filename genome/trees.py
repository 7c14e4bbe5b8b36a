"""Genetic-programming trees, bred by DEAP and stored as flat programs.

A genome is `max_nodes` triples (operation, target, value) in prefix order, padded with END.
"""

import enum
import math
import operator
import random
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from deap import base, gp
from numpy.random import Generator
from pydantic import Field

from genome.genotype import Genomes, Genotype, Pairs, deap_random
from genome.section import Probability, Section

MAX_DEPTH, MAX_NODES = 32, 1023
_TRIES = 8  # at a variation within the caps, before the parent is kept as it is


class Operation(enum.IntEnum):
    END = 0
    ACTION = 1  # leaf: take choice `target`
    SENSOR = 2  # leaf: the reading of sensor `target`
    CONSTANT = 3  # leaf: `value`
    TEST = 4  # the first branch if sensor `target` is above `value`, else the second
    ADD = 5
    SUBTRACT = 6
    MULTIPLY = 7
    MIN = 8
    MAX = 9


FIRST_BRANCHING = int(Operation.TEST)  # those after it are arithmetic


class Node(NamedTuple):
    operation: int
    target: int = 0
    value: float = 0.0

    @property
    def branches(self) -> bool:
        return self.operation >= FIRST_BRANCHING


class GpSettings(Section):
    max_depth: int = Field(7, ge=1, le=MAX_DEPTH)
    max_nodes: int = Field(41, ge=3, le=MAX_NODES)
    initial_depth: int = Field(3, ge=1, le=8)
    mutation: Probability = 0.45
    mutation_depth: int = Field(2, ge=0, le=8)  # of a new subtree
    descent: Probability = 0.6  # of going one level deeper to find the place for it
    keep_old: Probability = 0.8
    crossover: Probability = 0.0


class Trees(Genotype):
    is_vector = False

    def __init__(self, vocabulary: Sequence[Node], settings: GpSettings) -> None:
        """A node that the vocabulary lists several times is drawn that much more often."""
        self.settings = settings
        self.length = 3 * settings.max_nodes
        self._primitives = gp.PrimitiveSetTyped("tree", [], object)
        self._node_named: dict[str, Node] = {}
        self._deap_node: dict[tuple[float, ...], Any] = {}
        for number, listed in enumerate(vocabulary):
            name, node = f"node{number}", listed._replace(value=float(np.float32(listed.value)))
            if node.branches:
                self._primitives.addPrimitive(node, [object, object], object, name)
            else:
                self._primitives.addTerminal(node, object, name)
            self._node_named[name], self._deap_node[node] = node, self._primitives.mapping[name]
        self._toolbox: Any = base.Toolbox()
        self._toolbox.register("subtree", gp.genHalfAndHalf, self._primitives)
        self._toolbox.register("mate", gp.cxOnePoint)

    def sample(self, count: int, rng: Generator) -> Genomes:
        fitting_depth = (self.settings.max_nodes + 1).bit_length() - 2
        depth = min(self.settings.initial_depth, self.settings.max_depth, fitting_depth)
        with deap_random(rng):
            return self._flatten([self._founder(depth) for _ in range(count)])

    def breed(self, genomes: Genomes, parents: Pairs, rng: Generator) -> Genomes:
        pairs = parents.tolist()
        trees = {row: self._tree(genomes[row]) for row in set(parents.ravel().tolist())}
        with deap_random(rng) as chance:
            return self._flatten([self._child(trees[first], trees[second], chance) for first, second in pairs])

    def check(self, genomes: Genomes) -> None:
        for genome in genomes:
            nodes = nodes_of(genome)
            if any(node not in self._deap_node for node in nodes) or not self._fits(self._tree(genome)):
                raise ValueError("a tree has an unknown node or is over the size limits")
            open_branches = 1 + np.cumsum([1 if node.branches else -1 for node in nodes])
            if not nodes or open_branches[-1] != 0 or (open_branches[:-1] <= 0).any():
                raise ValueError("a tree is incomplete")

    def _founder(self, depth: int) -> list[Any]:
        return self._pruned(iter(self._toolbox.subtree(min(2, depth), depth)), {})

    def _child(self, first: list[Any], second: list[Any], chance: random.Random) -> list[Any]:
        crosses, mutates = chance.random() < self.settings.crossover, chance.random() < self.settings.mutation
        for _ in range(_TRIES * (crosses or mutates)):
            child = gp.PrimitiveTree(first)
            if crosses:
                self._toolbox.mate(child, gp.PrimitiveTree(second))
            if mutates:
                self._mutate(child, chance)
            child = gp.PrimitiveTree(self._pruned(iter(child), {}))
            if self._fits(child) and any(map(operator.is_not, child, first)):
                return list(child)
        return first

    def _mutate(self, tree: Any, chance: random.Random) -> None:
        """Put a new subtree in an old one's place.

        The place is found by walking down from the root, because most nodes are deep and seldom
        run. The new subtree often keeps the old as its last branch: a new rule in front of the old.
        """
        at = 0
        while tree[at].arity and chance.random() < self.settings.descent:
            at = at + 1 if chance.random() < 0.5 else tree.searchSubtree(at + 1).stop
        old = tree.searchSubtree(at)
        if chance.random() < self.settings.keep_old:
            tree[old] = self._toolbox.subtree(1, 1)[:-1] + tree[old]
        else:
            tree[old] = self._toolbox.subtree(0, self.settings.mutation_depth)

    def _pruned(self, nodes: Iterator[Any], known: dict[int, tuple[float, float]]) -> list[Any]:
        """The next subtree without tests that cannot matter. `known` bounds the sensors tested above it."""
        root = next(nodes)
        operation, sensor, above = self._node_named[root.name]
        if operation < FIRST_BRANCHING:
            return [root]
        if operation > FIRST_BRANCHING:
            return [root, *self._pruned(nodes, known), *self._pruned(nodes, known)]
        low, high = known.get(sensor, (-math.inf, math.inf))
        first = self._pruned(nodes, known | {sensor: (max(low, above), high)})
        second = self._pruned(nodes, known | {sensor: (low, min(high, above))})
        if low >= above or (len(first) == len(second) and all(map(operator.is_, first, second))):
            return first
        return second if high <= above else [self._deap_node[operation, sensor, above], *first, *second]

    def _fits(self, tree: Any) -> bool:
        too_small_to_be_deep = len(tree) <= 2 * self.settings.max_depth + 1
        return len(tree) <= self.settings.max_nodes and (too_small_to_be_deep or tree.height <= self.settings.max_depth)

    def _tree(self, genome: Genomes) -> Any:
        return gp.PrimitiveTree([self._deap_node[node] for node in nodes_of(genome)])

    def _flatten(self, trees: list[list[Any]]) -> Genomes:
        genomes = np.zeros((len(trees), self.length), np.float32)
        for genome, tree in zip(genomes, trees, strict=True):
            genome[: 3 * len(tree)] = [number for node in tree for number in self._node_named[node.name]]
        return genomes


def nodes_of(genome: Genomes) -> list[Node]:
    triples = genome.reshape(-1, 3)
    return [Node(int(kind), int(target), value) for kind, target, value in triples[triples[:, 0] != 0].tolist()]
