"""Uchida et al., arXiv 1701.04082: each bit is the sign of a secret projection of the weights."""

import math

from numpy.random import Generator
from torch import Tensor

from modelshield.ownership.in_weights import WeightMark
from modelshield.ownership.marks import Candidates
from modelshield.ownership.training import normal


class Uchida(WeightMark):
    def reader(self, means: Tensor, bits: int, random: Generator) -> Candidates:
        return {"projection": normal(random, bits, len(means)) / math.sqrt(len(means))}

    def margins(self, means: Tensor, reader: Candidates) -> Tensor:
        return reader["projection"] @ means


MARK = Uchida()
