"""Round the hidden layers' weights to so many bits."""

import torch
from numpy.random import Generator

from modelshield.ownership.hosts import Host
from modelshield.ownership.layers import hidden_layers, matrix
from modelshield.ownership.testbeds import Testbed

# Weights that share a range. With one range a unit, a single outlier would flatten all the rest.
_GROUP = 64


def apply(host: Host, bits: float, testbed: Testbed, random: Generator) -> Host:
    for layer in hidden_layers(host.network).values():
        for group in matrix(layer).split(_GROUP, dim=1):
            low, high = group.aminmax(dim=1, keepdim=True)
            step = ((high - low) / (2**bits - 1)).clamp_min(torch.finfo(group.dtype).tiny)
            group.sub_(low).div_(step).round_().mul_(step).add_(low)
    return host
