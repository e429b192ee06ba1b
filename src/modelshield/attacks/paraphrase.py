"""An attack in which another model puts the stolen replies in its own words."""

from collections.abc import Sequence
from random import Random

from pydantic import Field

from modelshield.attacks import Attack, some_of
from modelshield.models.api.endpoint import ModelName
from modelshield.models.interface import LanguageModel, Prompt, Sampling
from modelshield.records.pairs import Pair


class Paraphrase(Attack):
    name: str = "paraphrase"
    model: ModelName
    instruction: str = Field(
        default="Rewrite this text in completely different words, and keep its meaning. "
        "Reply with the new text only.",
        min_length=1,
    )
    sampling: Sampling = Sampling(max_new_tokens=512)

    def rewrite(
        self, stolen: Sequence[Pair], ratio: float, random: Random, model: LanguageModel
    ) -> list[Pair]:
        chosen = some_of(len(stolen), ratio, random)
        requests = [f"{self.instruction}\n\n{stolen[index].answer}" for index in chosen]
        prompts = [
            Prompt([{"role": "user", "content": request}], random.getrandbits(63))
            for request in requests
        ]
        # To keep a reply that got no paraphrase would flatter the watermark.
        answers: dict[int, str | None] = dict.fromkeys(chosen)
        answers |= {chosen[at]: text for at, text in model.sample(prompts, self.sampling)}
        return [
            Pair(pair.question, answer)
            for index, pair in enumerate(stolen)
            if (answer := answers.get(index, pair.answer))
        ]
