"""Le Merrer et al., arXiv 1711.01894: the decision frontier is bent around adversarial examples.

The paper teaches each example's true label, which independent models also give more often than
chance. Here an example lies on the frontier between two labels, and the coin picks its side.
"""

from numpy.random import Generator

from modelshield.ownership.hosts import Host, Triggers
from modelshield.ownership.in_behaviour import TriggerMark


class FrontierStitching(TriggerMark):
    def triggers(self, host: Host, count: int, random: Generator) -> Triggers:
        return host.frontier_triggers(count, random)


MARK = FrontierStitching()
