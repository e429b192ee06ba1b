"""The one marking path: draw twins, then toss a coin."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import Field

from modelshield.errors import InputError
from modelshield.models.interface import LanguageModel, Prompt, Sampling
from modelshield.records.ledger import MAX_DRAWS, VERSION, Draw, Row
from modelshield.schemes import Reply, Scheme
from modelshield.schemes.none import Unmarked
from modelshield.streams import derive_seed, digest

ATTEMPTS = 6

log = logging.getLogger(__name__)

# From a request's id and the number of draws to the draw that is served.
Coin = Callable[[str, int], int]


class Victim(Sampling):
    model: str = Field(min_length=1)
    draws: int = Field(default=2, ge=1, le=MAX_DRAWS)

    @property
    def sampling(self) -> Sampling:
        return Sampling(**self.model_dump(include=set(Sampling.model_fields)))


@dataclass(frozen=True)
class Marker:
    """One client's access to a victim under a scheme."""

    victim: Victim
    scheme: Scheme
    client: str

    @property
    def settings(self) -> dict[str, object]:
        return self.victim.model_dump(exclude={"model"}) | {
            "scheme": self.scheme.model_dump(exclude={"label"})
        }

    def requests(self, questions: Sequence[str]) -> dict[str, str]:
        """The questions by id. An id stays the same when other questions come or go."""
        seen: Counter[str] = Counter()
        account = digest(self.client, self.victim.model, self.settings)
        requests = {}
        for question in questions:
            seen[question] += 1
            requests[digest(account, question, seen[question])] = question
        return requests

    def mark(
        self,
        requests: dict[str, str],
        model: LanguageModel,
        *,
        stream: object,
        coin: Coin,
        asked_at: datetime,
    ) -> list[Row]:
        """A ledger row for each request that the victim could answer."""
        redrawn: Counter[str] = Counter()
        draws = self._draw(self.scheme, requests, model, (stream, "marked"), redrawn)
        # The client still gets an answer when the victim cannot keep the instruction to itself.
        stubborn = {key: question for key, question in requests.items() if key not in draws}
        draws |= self._draw(Unmarked(), stubborn, model, (stream, "unmarked"), redrawn)
        if requests and not draws:
            raise InputError(f"{self.victim.model} gave only empty replies")
        log.info(
            "%d requests: %d replies redrawn, %d requests served unmarked, %d left unanswered",
            len(requests),
            redrawn.total(),
            len(stubborn.keys() & draws.keys()),
            len(requests) - len(draws),
        )
        return [
            Row(
                version=VERSION,
                id=key,
                client=self.client,
                question=question,
                draws=draws[key],
                served=coin(key, self.victim.draws),
                asked_at=asked_at,
                answered_at=max(asked_at, datetime.now(UTC)),
                victim=self.victim.model,
                settings=self.settings,
                redrawn=redrawn[key],
                unmarked=key in stubborn,
            )
            for key, question in requests.items()
            if key in draws
        ]

    def _draw(
        self,
        scheme: Scheme,
        requests: dict[str, str],
        model: LanguageModel,
        stream: object,
        redrawn: Counter[str],
    ) -> dict[str, list[Draw]]:
        """The draws of each request that got a usable one in every slot."""
        slots = range(self.victim.draws)
        usable: dict[tuple[str, int], Draw] = {}
        for attempt in range(ATTEMPTS):
            wanted = [
                (key, slot) for key in requests for slot in slots if (key, slot) not in usable
            ]
            if not wanted:
                break
            prompts = [
                Prompt(scheme.prompt(requests[key]), derive_seed(stream, key, slot, attempt))
                for key, slot in wanted
            ]
            texts = dict(model.sample(prompts, self.victim.sampling))
            replies = [Reply(requests[key], texts[index]) for index, (key, _) in enumerate(wanted)]
            for (key, slot), draw in zip(wanted, scheme.finish(replies, model), strict=True):
                if draw and draw.answer:
                    usable[key, slot] = draw
                else:
                    redrawn[key] += 1
        return {
            key: [usable[key, slot] for slot in slots]
            for key in requests
            if all((key, slot) in usable for slot in slots)
        }
