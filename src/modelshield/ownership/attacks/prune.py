"""Set a share of each hidden layer's weights to zero, the smallest first."""

from numpy.random import Generator

from modelshield.ownership.hosts import Host
from modelshield.ownership.layers import hidden_layers
from modelshield.ownership.testbeds import Testbed


def apply(host: Host, share: float, testbed: Testbed, random: Generator) -> Host:
    for layer in hidden_layers(host.network).values():
        weight = layer.get_parameter("weight")
        if count := round(share * weight.numel()):
            sizes = weight.abs()
            weight.masked_fill_(sizes <= sizes.flatten().kthvalue(count).values, 0)
    return host
