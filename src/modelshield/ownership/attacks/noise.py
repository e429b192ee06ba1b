"""Add Gaussian noise to each hidden layer, as a share of its weights' standard deviation."""

import torch
from numpy.random import Generator

from modelshield.ownership.hosts import Host
from modelshield.ownership.layers import hidden_layers
from modelshield.ownership.testbeds import Testbed
from modelshield.ownership.training import noise_source


def apply(host: Host, share: float, testbed: Testbed, random: Generator) -> Host:
    source = noise_source(random, host.device)
    for layer in hidden_layers(host.network).values():
        weight = layer.get_parameter("weight")
        deviation = share * float(weight.std())
        weight.add_(torch.empty_like(weight).normal_(0, deviation, generator=source))
    return host
