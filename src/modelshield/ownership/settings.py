"""The `ownership` part of a config."""

from modelshield.settings import Settings


class Ownership(Settings):
    pass
