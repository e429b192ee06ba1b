"""The `evaluation` part of a config."""

from modelshield.settings import Settings


class Evaluation(Settings):
    pass
