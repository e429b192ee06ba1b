"""Reorder a share of the neurons, which leaves the model's outputs as they were."""

import torch
from numpy.random import Generator

from modelshield.errors import InputError
from modelshield.ownership.hosts import Host
from modelshield.ownership.testbeds import Testbed
from modelshield.ownership.training import divergence

# In nats. Sums in another order round differently, above all in bf16.
_ROUNDING = 0.01


def apply(host: Host, share: float, testbed: Testbed, random: Generator) -> Host:
    examples = testbed.thief_data.inputs[: host.batch]
    before = host.logits(examples)
    for axes in testbed.neurons(host.network):
        sizes = {weight.shape[dimension] for weight, dimension in axes}
        if len(sizes) > 1:
            raise _unknown(host)
        order = torch.arange(*sizes)
        moved = torch.from_numpy(random.permutation(len(order))[: round(share * len(order))])
        order[moved] = moved.roll(1)
        for weight, dimension in axes:
            weight.copy_(weight.index_select(dimension, order.to(host.device)))
    if divergence(host.logits(examples), before) > _ROUNDING:
        raise _unknown(host)
    return host


def _unknown(host: Host) -> InputError:
    return InputError(f"permute cannot reorder the neurons of a {type(host.network).__name__}")
