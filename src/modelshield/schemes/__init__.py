"""Watermarks, one a file. A scheme never sees the coin, so it treats all draws alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from modelshield.models.interface import LanguageModel, Message
from modelshield.plugins import Plugin
from modelshield.records.ledger import Draw


@dataclass(frozen=True)
class Reply:
    """What the victim wrote for a question, before the scheme has seen it."""

    question: str
    text: str
    # Whether it was asked to follow the scheme's `reply_schema`. It may not have.
    structured: bool = False


class Scheme(Plugin):
    def prompt(self, question: str) -> list[Message]:
        """The conversation that the victim is given."""
        return [{"role": "user", "content": question}]

    def can_hide_from(self, conversation: str) -> bool:
        """False has the proxy answer this conversation unmarked."""
        return True

    @property
    def reply_schema(self) -> dict[str, Any] | None:
        """The JSON schema of the reply, for a victim that can be held to one."""
        return None

    def finish(self, replies: Sequence[Reply], victim: LanguageModel | None) -> list[Draw | None]:
        """What may be served of each reply, or None to have it drawn again.

        There is no victim to ask further questions while a client of the proxy waits.
        """
        return [Draw(reply.text) for reply in replies]
