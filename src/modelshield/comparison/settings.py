"""Settings of the comparison between schemes."""

from pydantic import SerializeAsAny

from modelshield.attacks import Attack
from modelshield.settings import Settings


class Comparison(Settings):
    # Applied to the served text for each scheme's own test. No student is trained on the result.
    text_attacks: list[SerializeAsAny[Attack]] = []
