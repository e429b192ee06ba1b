"""The `evaluation` part of a config."""

from collections.abc import Iterable
from typing import Literal

from pydantic import PositiveInt, field_validator

from modelshield.models.interface import is_url
from modelshield.schemes import Scheme
from modelshield.schemes.self_watermark import SelfWatermark
from modelshield.settings import Settings


class Evaluation(Settings):
    # Of the paper's Table I. Each gets a ledger, and no student.
    instructions: list[Literal[1, 2, 3, 4, 5, 6]] = []
    perplexity_model: str | None = None
    perplexity_rows: PositiveInt = 500
    bertscore_model: str | None = None
    bertscore_rows: PositiveInt = 200
    # The model's last, unless given.
    bertscore_layer: PositiveInt | None = None

    @field_validator("perplexity_model", "bertscore_model")
    @classmethod
    def _has_weights(cls, model: str | None) -> str | None:
        if model and is_url(model):
            raise ValueError("give a folder or a Hub name; a model behind an API cannot be read")
        return model

    @property
    def models(self) -> list[str]:
        return [model for model in (self.perplexity_model, self.bertscore_model) if model]

    def extra_schemes(self, schemes: Iterable[Scheme]) -> dict[str, Scheme]:
        """By title, a scheme for each of the instructions that none of `schemes` gives."""
        given = [scheme for scheme in schemes if isinstance(scheme, SelfWatermark)]
        like = given[0] if given else SelfWatermark()
        extra = [
            like.model_copy(update={"instruction": number, "label": f"instruction-{number}"})
            for number in self.instructions
            if all(scheme.instruction != number for scheme in given)
        ]
        return {scheme.title: scheme for scheme in extra}
