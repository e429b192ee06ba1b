"""The `comparison` part of a config."""

from modelshield.settings import Settings


class Comparison(Settings):
    pass
