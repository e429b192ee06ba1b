"""What a thief does to stolen weights. One file an attack, named as in the config.

Its `apply` may change the model that it is given, and returns the one that the thief serves.
"""

import importlib
from collections.abc import Callable

from numpy.random import Generator

from modelshield.ownership.hosts import Host
from modelshield.ownership.names import module_of
from modelshield.ownership.testbeds import Testbed

Attack = Callable[[Host, float, Testbed, Generator], Host]


def find_attack(name: str) -> Attack:
    attack: Attack = importlib.import_module(module_of("attacks", name)).apply
    return attack
