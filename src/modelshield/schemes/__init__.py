"""Watermarks, one a file. A scheme never sees the coin, so it treats all draws alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from modelshield.models.interface import LanguageModel, Message
from modelshield.plugins import Plugin
from modelshield.records.ledger import Draw


@dataclass(frozen=True)
class Reply:
    """What the victim wrote for a question, before the scheme has seen it."""

    question: str
    text: str


class Scheme(Plugin):
    def prompt(self, question: str) -> list[Message]:
        """The conversation that the victim is given."""
        return [{"role": "user", "content": question}]

    def finish(self, replies: Sequence[Reply], victim: LanguageModel) -> list[Draw | None]:
        """What may be served of each reply, or None to have it drawn again."""
        return [Draw(reply.text) for reply in replies]
