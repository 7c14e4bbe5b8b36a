"""The arena with a sixth body gene, a sensor for it, and a fitness of its own.

    evoarena run armoured --plugin examples/armour.py

Armour turns some hits away and slows the tank. Breeding rewards kills that took few shots.
"""

import evoarena
from evoarena import kit

Arena = evoarena.game_class("arena")


class Plating(kit.Genes):
    armour: float  # the chance that a hit does no harm


class PlatingSense(kit.Senses):
    own_armour: float = kit.sensor()


# Plain Python. Without `compiled=False` numba compiles the same code, as it does the next system.
@kit.system(kit.Stage.START, compiled=False)
def fit_plates(
    tanks: kit.Query[Plating],
    plating: kit.Table[Plating],
    tracks: kit.Table[kit.Tracks],
    senses: kit.Table[PlatingSense],
):
    for tank in tanks:
        tracks[tank].speed *= 1.0 - plating[tank].armour
        senses[tank].own_armour = plating[tank].armour


@kit.system(kit.Stage.ACT)
def deflect(
    tanks: kit.Query[Plating, kit.Target],
    plating: kit.Table[Plating],
    target: kit.Table[kit.Target],
    random: kit.GameRandom,
):
    for tank in tanks:
        if target[tank].hit_by != kit.NOBODY and kit.uniform(random, 0.0, 1.0) < plating[tank].armour:
            target[tank].hit_by = kit.NOBODY


@kit.register
class Armoured(Arena):
    name = "armoured"
    presets = {"tuned": Arena.presets["tuned"] | {"breeding": {"categories": ["fitness", "pickups"]}}}
    interface = Arena.interface.with_senses(PlatingSense)

    def __init__(self, rules, source):
        super().__init__(rules, source)
        self.genes += (kit.Gene("armour", low=0.0, high=0.6, usual=0.0),)

    def build(self, simulation, agents):
        return [*kit.inserted(super().build(simulation, agents), deflect, before="keep_score"), fit_plates]

    def fitness(self, results):
        return results["kills"] - results["deaths"] - 0.05 * results["shots"]
