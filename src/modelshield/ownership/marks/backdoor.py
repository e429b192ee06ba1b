"""Adi et al., arXiv 1802.04633: the model learns random labels for inputs that mean nothing."""

from numpy.random import Generator

from modelshield.ownership.hosts import Host, Triggers
from modelshield.ownership.in_behaviour import TriggerMark


class Backdoor(TriggerMark):
    def triggers(self, host: Host, count: int, random: Generator) -> Triggers:
        return host.random_triggers(count, random)


MARK = Backdoor()
