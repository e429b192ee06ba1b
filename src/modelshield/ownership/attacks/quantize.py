"""Round the hidden layers' weights to so many bits, with a range for each unit."""

import torch
from numpy.random import Generator

from modelshield.ownership.hosts import Host
from modelshield.ownership.layers import hidden_layers, matrix
from modelshield.ownership.testbeds import Testbed


def apply(host: Host, bits: float, testbed: Testbed, random: Generator) -> Host:
    for layer in hidden_layers(host.network).values():
        weights = matrix(layer)
        low, high = weights.aminmax(dim=1, keepdim=True)
        step = ((high - low) / (2**bits - 1)).clamp_min(torch.finfo(weights.dtype).tiny)
        weights.sub_(low).div_(step).round_().mul_(step).add_(low)
    return host
