"""A brain of your own: it keeps a few typical situations for each action, and acts on the nearest.

evoarena run snake --plugin examples/prototypes.py --brain prototypes
"""

from evoarena import kit

PER_ACTION = 2


@kit.register
class PrototypeBrain(kit.VectorBrain):
    kind = "prototypes"

    def genome_length(self):
        return self.outputs * PER_ACTION * self.inputs

    def values(self, genomes, observations):
        prototypes = genomes.reshape(len(genomes), self.outputs, PER_ACTION, self.inputs)
        distances = ((prototypes - observations[:, None, None, :]) ** 2).sum(axis=3)
        return -distances.min(axis=2)
