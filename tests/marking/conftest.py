from random import Random

import pytest
from builders import text

from modelshield.models import journaled


class ScriptedVictim:
    """Stands in for a model where a test needs faults, or replies of a certain kind."""

    def __init__(self):
        self.write = lambda prompt, random: text(random, 8)
        self.asked = []
        self.dies_after = None

    def sample(self, prompts, sampling):
        for index, prompt in enumerate(prompts):
            if len(self.asked) == self.dies_after:
                raise KeyboardInterrupt
            self.asked.append(prompt)
            yield index, self.write(prompt, Random(prompt.seed))

    def rank(self, choices):
        return enumerate(sorted(choice.options) for choice in choices)


@pytest.fixture
def victim(monkeypatch):
    model = ScriptedVictim()
    monkeypatch.setattr(journaled, "open_model", lambda name, role, limits: model)
    return model
