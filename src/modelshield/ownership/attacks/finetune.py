"""Train the whole model on the thief's own data, for so many steps."""

from numpy.random import Generator

from modelshield.ownership.hosts import Host
from modelshield.ownership.testbeds import Testbed
from modelshield.ownership.training import train


def apply(host: Host, steps: float, testbed: Testbed, random: Generator) -> Host:
    train(
        host.network.parameters(),
        lambda: testbed.thief_data.loss(host, random),
        int(steps),
        testbed.tuning_rate,
    )
    return host
