"""Train another model on the stolen one's predictions, for so many steps."""

from numpy.random import Generator

from modelshield.ownership.hosts import Host
from modelshield.ownership.testbeds import Testbed
from modelshield.ownership.training import train


def apply(host: Host, steps: float, testbed: Testbed, random: Generator) -> Host:
    student, pool, rate = testbed.student(random)
    train(student.trainable(), student.imitating(host, pool, random), int(steps), rate)
    return student
