"""The one marking path: draw twins, then toss a coin."""

import logging
import secrets
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from pydantic import Field

from modelshield.cost import timed
from modelshield.errors import InputError
from modelshield.models.api.endpoint import ModelName
from modelshield.models.interface import LanguageModel, Prompt, Sampling, is_url
from modelshield.records.ledger import MAX_DRAWS, VERSION, Draw, Row
from modelshield.schemes import Reply, Scheme
from modelshield.schemes.none import Unmarked
from modelshield.streams import derive_seed, digest

ATTEMPTS = 6
PAID_ATTEMPTS = 3

log = logging.getLogger(__name__)

# From a request's id and the number of draws to the draw that is served.
Coin = Callable[[str, int], int]
# A request's id, and the number of one of its draws.
Slot = tuple[str, int]

UNMARKED = Unmarked()


def secret_coin(_request: str, draws: int) -> int:
    return secrets.randbelow(draws)


def described(scheme: Scheme) -> dict[str, object]:
    """What a ledger row's settings say of its scheme."""
    return {"scheme": scheme.model_dump(exclude={"label"}), **scheme.kit_ids}


class Victim(Sampling):
    model: ModelName
    draws: int = Field(default=2, ge=1, le=MAX_DRAWS)
    # Whether a model behind an API is first asked for its answer and words as one JSON object.
    structured: bool = True

    @property
    def sampling(self) -> Sampling:
        return Sampling(**self.model_dump(include=set(Sampling.model_fields)))


@dataclass(frozen=True)
class Round:
    """The replies that the victim must write next, and how it is asked for them."""

    slots: list[Slot]
    scheme: Scheme
    schema: dict[str, Any] | None
    stage: str
    attempt: int


class Drawing:
    """Some requests, from their first draws to their rows. The caller talks to the victim."""

    def __init__(self, requests: Iterable[str], scheme: Scheme, draws: int) -> None:
        self._scheme = scheme
        self._numbers = range(draws)
        self._usable: dict[Slot, Draw] = {}
        self.unanswered = list(requests)
        self.unmarked: set[str] = set()
        self.redrawn: Counter[str] = Counter()

    def rounds(self, attempts: int, *, structured: bool) -> Iterator[Round]:
        """Each round must be given to `settle` before the next is taken."""
        yield from self._stage("marked", self._scheme, attempts, structured)
        # The client still gets an answer when the victim cannot keep the instruction to itself.
        self.unmarked = set(self.unanswered)
        for slot in self._slots():
            self._usable.pop(slot, None)
        yield from self._stage("unmarked", UNMARKED, attempts, structured=False)

    def settle(
        self, asked: Round, replies: dict[Slot, Reply], victim: LanguageModel | None
    ) -> None:
        """Keep the usable draws among a round's replies. A slot may have got no reply."""
        draws = dict(zip(replies, asked.scheme.finish([*replies.values()], victim), strict=True))
        for slot in asked.slots:
            if (draw := draws.get(slot)) and draw.answer:
                self._usable[slot] = draw
            else:
                self.redrawn[slot[0]] += 1
        lacking = (key for key, number in self._slots() if (key, number) not in self._usable)
        self.unanswered = list(dict.fromkeys(lacking))

    def draws(self, request: str) -> list[Draw]:
        return [self._usable[request, number] for number in self._numbers]

    def toss(
        self, request: str, coin: Coin, asked_at: datetime, *, unmarked: bool = False, **facts: Any
    ) -> Row:
        """The request's row. Nothing may change or drop it from here on."""
        return Row(
            version=VERSION,
            id=request,
            draws=self.draws(request),
            asked_at=asked_at,
            answered_at=max(asked_at, datetime.now(UTC)),
            served=coin(request, len(self._numbers)),
            redrawn=self.redrawn[request],
            unmarked=unmarked or request in self.unmarked,
            **facts,
        )

    def _slots(self) -> list[Slot]:
        return [(key, number) for key in self.unanswered for number in self._numbers]

    def _stage(self, name: str, scheme: Scheme, attempts: int, structured: bool) -> Iterator[Round]:
        for attempt in range(attempts):
            if slots := [slot for slot in self._slots() if slot not in self._usable]:
                # JSON mostly breaks by reaching the length limit, which a plain reply survives.
                schema = scheme.reply_schema if structured and not attempt else None
                yield Round(slots, scheme, schema, name, attempt)


@dataclass(frozen=True)
class Marker:
    """One client's access to a victim under a scheme, for a batch of questions."""

    victim: Victim
    scheme: Scheme
    client: str

    def __post_init__(self) -> None:
        if fault := self.scheme.victim_fault(self.victim.model, self.victim):
            raise InputError(fault)

    @property
    def settings(self) -> dict[str, object]:
        return self.victim.model_dump(exclude={"model", "structured"}) | described(self.scheme)

    def requests(self, questions: Sequence[str]) -> dict[str, str]:
        """The questions by id. An id stays the same when other questions come or go."""
        seen: Counter[str] = Counter()
        account = digest(self.client, self.victim.model, self.settings)
        requests = {}
        for question in questions:
            seen[question] += 1
            requests[digest(account, question, seen[question])] = question
        return requests

    def first_prompts(self, requests: dict[str, str], stream: object) -> list[Prompt]:
        """All that `mark` asks of the victim if every reply is usable."""
        _, rounds = self._start(requests)
        return _prompts(next(rounds), requests, stream) if requests else []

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
        drawing, rounds = self._start(requests)
        for asked in rounds:
            texts = dict(model.sample(_prompts(asked, requests, stream), self.victim.sampling))
            replies = {
                slot: Reply(requests[slot[0]], texts[index], bool(asked.schema), self.client)
                for index, slot in enumerate(asked.slots)
                if index in texts
            }
            with timed("marking_seconds"):
                drawing.settle(asked, replies, model)
            if asked.schema and (broken := drawing.redrawn.total()):
                log.info("%d structured replies were unusable, and are redrawn plain", broken)
        unanswered = set(drawing.unanswered)
        if requests and len(unanswered) == len(requests):
            raise InputError(f"{self.victim.model} gave only empty replies")
        log.info(
            "%d requests: %d replies redrawn, %d requests served unmarked, %d left unanswered",
            len(requests),
            drawing.redrawn.total(),
            len(drawing.unmarked - unanswered),
            len(unanswered),
        )
        facts: dict[str, Any] = {
            "client": self.client,
            "victim": self.victim.model,
            "settings": self.settings,
        }
        rows = [
            drawing.toss(key, coin, asked_at, question=question, **facts)
            for key, question in requests.items()
            if key not in unanswered
        ]
        equal = sum(len({draw.answer for draw in row.draws}) == 1 for row in rows)
        if self.victim.draws > 1 and equal > len(rows) / 2:
            log.warning("%d of %d requests got equal twins, which prove nothing", equal, len(rows))
        return rows

    def _start(self, requests: dict[str, str]) -> tuple[Drawing, Iterator[Round]]:
        drawing = Drawing(requests, self.scheme, self.victim.draws)
        if is_url(self.victim.model):
            return drawing, drawing.rounds(PAID_ATTEMPTS, structured=self.victim.structured)
        return drawing, drawing.rounds(ATTEMPTS, structured=False)


def _prompts(asked: Round, requests: dict[str, str], stream: object) -> list[Prompt]:
    return [
        Prompt(
            asked.scheme.prompt(requests[key]),
            derive_seed((stream, asked.stage), key, number, asked.attempt),
            asked.schema,
            asked.scheme if "logits" in asked.scheme.needs else None,
        )
        for key, number in asked.slots
    ]
