"""Asking a suspect the ledger's questions."""

from collections.abc import Sequence

from pydantic import Field

from modelshield.models.interface import LanguageModel, Prompt, Sampling
from modelshield.records.pairs import Pair
from modelshield.streams import derive_seed


class Probe(Sampling):
    answers: int = Field(default=1, ge=1, le=64)


def probe(
    suspect: LanguageModel, questions: Sequence[str], settings: Probe, stream: object
) -> list[Pair]:
    # How often a question was asked can follow from a coin, so each is probed equally often.
    asked = [
        (question, n) for question in dict.fromkeys(questions) for n in range(settings.answers)
    ]
    prompts = [
        Prompt([{"role": "user", "content": question}], derive_seed("probe", stream, question, n))
        for question, n in asked
    ]
    answers = dict(suspect.sample(prompts, Sampling(**settings.model_dump(exclude={"answers"}))))
    return [Pair(asked[index][0], answers[index]) for index in sorted(answers)]
