"""Train a new output layer on the stolen features, for so many steps."""

import torch
from numpy.random import Generator
from torch import nn

from modelshield.ownership.hosts import Host
from modelshield.ownership.layers import all_layers
from modelshield.ownership.testbeds import Testbed
from modelshield.ownership.training import train


def apply(host: Host, steps: float, testbed: Testbed, random: Generator) -> Host:
    *_, head = all_layers(host.network).values()
    # New parameters, since the old may be tied to the embeddings.
    for name, old in list(head.named_parameters()):
        setattr(head, name, nn.Parameter(torch.zeros_like(old)))
    train(
        head.parameters(),
        lambda: testbed.thief_data.loss(host, random),
        int(steps),
        testbed.fresh_rate,
    )
    return host
