"""Answering one request: draw, toss, record, and only then hand over what was served."""

import asyncio
import secrets
from datetime import datetime

from modelshield.marking import (
    PAID_ATTEMPTS,
    UNMARKED,
    Drawing,
    Round,
    Slot,
    described,
    secret_coin,
)
from modelshield.models.api.dialect import Candidate, Fields
from modelshield.models.api.endpoint import Endpoint
from modelshield.models.interface import Prompt
from modelshield.records.ledger import Draw
from modelshield.schemes import Reply, Scheme
from modelshield.serve.chat import NARROWING, PASSED_ON, Chat
from modelshield.serve.part import Part
from modelshield.serve.replies import Served
from modelshield.serve.settings import Serving
from modelshield.serve.upstream import Upstream, no_answer
from modelshield.words import present

_chance = secrets.SystemRandom()


class Proxy:
    def __init__(self, endpoint: Endpoint, scheme: Scheme, settings: Serving) -> None:
        self._endpoint = endpoint
        self._scheme = scheme
        self._described = described(scheme)
        self._instructs = scheme.instructs
        self._settings = settings
        self._part = Part(settings.ledger)
        self.upstream = Upstream(endpoint)

    async def answer(self, chat: Chat, client: str, asked_at: datetime) -> list[Served]:
        """Each of the `n` choices is a row with its own draws and coin, so none is a twin."""
        settings = self._settings
        asked_for = settings.temperature if chat.temperature is None else chat.temperature
        temperature = max(asked_for, settings.min_temperature)
        lengths = (chat.max_completion_tokens, chat.max_tokens, settings.max_new_tokens)
        length = min(filter(None, lengths), default=None)
        narrowing = {} if settings.min_temperature else chat.given(NARROWING)
        fixed = {"model": chat.model} | chat.given(PASSED_ON) | narrowing
        optional = {"temperature": temperature} | ({"max_tokens": length} if length else {})
        draws = settings.draws if temperature and _chance.random() < settings.twin_rate else 1
        marked = chat.can_carry_an_instruction and self._scheme.can_hide_from(chat.text)

        requests = [secrets.token_hex(16) for _ in range(chat.n or 1)]
        drawing = Drawing(requests, self._scheme if marked else UNMARKED, draws)
        written: dict[Slot, Candidate] = {}
        # Given no question, a scheme excuses no mention of its instruction as the client's words.
        question = "" if self._instructs else chat.question
        for asked in drawing.rounds(PAID_ATTEMPTS, structured=settings.structured):
            written |= await self._draw(asked, chat, fixed, optional)
            replies = {
                slot: Reply(question, _as_text(written[slot]), bool(asked.schema), client)
                for slot in asked.slots
            }
            drawing.settle(asked, replies, None)
        if drawing.unanswered:
            raise no_answer()
        ready = {
            key: [
                _ready(draw, written[key, number], chat, instructed=self._instructs)
                for number, draw in enumerate(drawing.draws(key))
            ]
            for key in requests
        }

        recorded = narrowing | {
            "max_new_tokens": length,
            "temperature": temperature,
            "draws": draws,
            **self._described,
        }
        rows = [
            drawing.toss(
                key,
                secret_coin,
                asked_at,
                unmarked=not marked,
                client=client,
                question=chat.question,
                messages=chat.turns,
                victim=f"{self._endpoint.base}#{chat.model}",
                settings=recorded,
            )
            for key in requests
        ]
        await self._part.record(rows)
        return [ready[key][row.served] for key, row in zip(requests, rows, strict=True)]

    async def _draw(
        self, asked: Round, chat: Chat, fixed: Fields, optional: Fields
    ) -> dict[Slot, Candidate]:
        messages = chat.under(asked.scheme)
        # A seed of its own keeps each draw out of the server's cache, and off its default seed.
        prompts = [Prompt(messages, secrets.randbits(63), asked.schema) for _ in asked.slots]
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(self.upstream.draw(p, fixed, optional)) for p in prompts]
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        return {slot: task.result() for slot, task in zip(asked.slots, tasks, strict=True)}


def _as_text(written: Candidate) -> str:
    calls = [call.function for call in written.message.tool_calls or ()]
    lines = [written.message.content or "", *(f"{call.name}({call.arguments})" for call in calls)]
    return "\n".join(lines).strip()


def _ready(draw: Draw, written: Candidate, chat: Chat, *, instructed: bool) -> Served:
    """Make a draw final, and say how it would be served. Every draw gets this before the coin."""
    if chat.tools and (calls := written.message.tool_calls):
        return Served(written.message.content, [call.function for call in calls], "tool_calls")
    # Only an instruction has the victim write more than the answer.
    whole = _as_text(written) if instructed else draw.answer
    # The victim is not sent `stop`: it would cut a reply before the scheme could check it.
    if (kept := chat.until_stop(draw.answer)) != draw.answer:
        draw.answer, draw.words = kept, draw.words and present(draw.words, kept)
    # A limit that was reached in a part which we took off must not show.
    cut = written.finish_reason if draw.answer == whole else None
    return Served(draw.answer, [], cut if cut in ("length", "content_filter") else "stop")
