"""Wang, Wu, Zhang and Yao (2020): a small network, trained jointly with the weights, reads bits.

A verifier that was trained on the owner's bits learns to give them for any model. So the joint
training is a rehearsal, on new random bits at each step, and it ends before the coins are tossed.
"""

import math

import torch
from numpy.random import Generator
from torch import Tensor

from modelshield.ownership.hosts import Pace
from modelshield.ownership.in_weights import WeightMark, misreading
from modelshield.ownership.marks import Candidates
from modelshield.ownership.training import normal, train

_REHEARSAL = Pace(100, 2e-3)
_MESSAGES = 32
# What the verifier must read through, in standard deviations of the means.
_NOISE = 0.5


class VerifierNetwork(WeightMark):
    def reader(self, means: Tensor, bits: int, random: Generator) -> Candidates:
        def layer(inputs: int, outputs: int) -> Tensor:
            return normal(random, inputs, outputs) / math.sqrt(inputs)

        verifier = {"hidden": layer(len(means), 2 * bits), "output": layer(2 * bits, bits)}
        # How each bit moves the weights.
        moves = layer(bits, len(means))

        def loss() -> Tensor:
            messages = torch.from_numpy(random.integers(2, size=(_MESSAGES, bits)))
            change = (2.0 * messages - 1) @ moves
            marked = means + change / change.std() + _NOISE * normal(random, *change.shape)
            return misreading(self.margins(marked, verifier), messages)

        train([moves, *verifier.values()], loss, *_REHEARSAL)
        return verifier

    def margins(self, means: Tensor, reader: Candidates) -> Tensor:
        return torch.tanh(means @ reader["hidden"]) @ reader["output"]


MARK = VerifierNetwork()
