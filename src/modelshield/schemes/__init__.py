"""Watermarks, one a file. A scheme never sees the coin, so it treats all draws alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import PrivateAttr

from modelshield.errors import InputError
from modelshield.fingerprints import code_digest
from modelshield.keyed.keys import Key
from modelshield.models.interface import LanguageModel, Message, Sampling, is_url
from modelshield.plugins import Plugin
from modelshield.records.ledger import Draw
from modelshield.streams import digest

if TYPE_CHECKING:
    from modelshield.models.steering import Integers, Step

# A secret key; the victim's logits, and with them its tokenizer; a sample of its unmarked answers.
Need = Literal["key", "logits", "sample"]


@dataclass(frozen=True)
class Reply:
    """What the victim wrote for a question, before the scheme has seen it."""

    question: str
    text: str
    # Whether it was asked to follow the scheme's `reply_schema`. It may not have.
    structured: bool = False
    client: str = "default"


@dataclass(frozen=True)
class Passage:
    """A text to test, with the question that it answers if that is known."""

    text: str
    question: str = ""
    # The client who is suspected of having been served it.
    client: str = "default"


@dataclass(frozen=True)
class Signal:
    """For any text written without the key, at most a share p of all keys give p or less."""

    log10_p: float
    # How many tokens, words or replies the test could use.
    scored: int


@dataclass(frozen=True)
class Kit:
    """What a scheme works with besides its settings. None of it is dumped with them."""

    key: Key
    # The victim's folder or Hub name.
    tokenizer: str = ""
    sample: Sequence[str] = ()


class Scheme(Plugin):
    needs: ClassVar[frozenset[Need]] = frozenset()
    # Whether, over keys, a reply is distributed just as an unmarked one.
    keeps_distribution: ClassVar[bool] = False

    _kit: Kit | None = PrivateAttr(default=None)

    def armed(self, key: Key, *, tokenizer: str = "", sample: Sequence[str] = ()) -> Self:
        """A copy that has what it `needs`, which its hooks find in `kit`."""
        if "logits" in self.needs and not tokenizer:
            raise InputError(f"{self.title} needs the victim's tokenizer: give --tokenizer")
        if "sample" in self.needs and not sample:
            raise InputError(f"{self.title} needs the victim's unmarked answers: give --sample")
        # Built anew, so that nothing cached under another key comes along.
        copy = self.model_construct(
            **{name: getattr(self, name) for name in type(self).model_fields}
        )
        copy._kit = Kit(key, tokenizer, sample)
        return copy

    @property
    def kit(self) -> Kit:
        if self._kit is None:
            raise InputError(f"{self.title} needs a key")
        return self._kit

    @property
    def kit_ids(self) -> dict[str, str]:
        """Names for the key and the sample, fit for a ledger."""
        ids = {"key_id": self.kit.key.id} if self.needs else {}
        return ids | ({"sample_id": digest(*self.kit.sample)} if "sample" in self.needs else {})

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the settings, the key and the code, so that no journal goes stale."""
        settings = self.model_dump(mode="json", exclude={"label"})
        return digest(settings, self.kit_ids, code_digest(type(self).__module__))

    def victim_fault(self, model: str, sampling: Sampling) -> str | None:
        """Why this victim cannot carry the mark, if it cannot."""
        if "logits" not in self.needs:
            return None
        if is_url(model):
            return f"{self.title} needs the victim's logits, which an API does not give"
        if sampling.temperature == 0 or sampling.top_k == 1:
            return f"{self.title} marks the choice among tokens, and greedy decoding leaves none"
        return None

    def prompt(self, question: str) -> list[Message]:
        """The conversation that the victim is given."""
        return [{"role": "user", "content": question}]

    @property
    def instructs(self) -> bool:
        """Whether the victim is given anything but the bare question."""
        return self.prompt("?") != Scheme.prompt(self, "?")

    def can_hide_from(self, conversation: str) -> bool:
        """False has the proxy answer this conversation unmarked."""
        return True

    @property
    def reply_schema(self) -> dict[str, Any] | None:
        """The JSON schema of the reply, for a victim that can be held to one."""
        return None

    def choose(self, step: Step) -> Integers:
        """Each draft's next token, as its place among the candidates. Needs `logits`."""
        return step.draw(step.chances)

    def finish(self, replies: Sequence[Reply], victim: LanguageModel | None) -> list[Draw | None]:
        """What may be served of each reply, or None to have it drawn again.

        There is no victim to ask further questions while a client of the proxy waits.
        """
        return [Draw(reply.text) for reply in replies]

    @property
    def has_detector(self) -> bool:
        return type(self).detect is not Scheme.detect

    def detect(self, passages: Sequence[Passage]) -> Signal:
        """One test of all the passages. On a suspect's answers: did it learn the mark?"""
        raise InputError(f"{self.title} has no detector of its own; twins are its evidence")

    def detect_each(self, passages: Sequence[Passage]) -> list[Signal]:
        """A test for each passage: does this text carry the mark?"""
        return [self.detect([passage]) for passage in passages]

    def other_detectors(self) -> list[Self]:
        """Copies, under labels of their own, that test the same mark in other ways."""
        return []
