"""The paper's watermark: the victim is told to work words of its own choosing into its answer."""

from collections.abc import Sequence
from typing import Any

import msgspec
import regex
from pydantic import Field, field_validator

from modelshield.models.interface import Choice, LanguageModel, Message
from modelshield.records.ledger import Draw
from modelshield.schemes import Reply, Scheme
from modelshield.words import fold, present, runs, word_spans, words

# Table I of Pang et al., each up to where it places the user's query.
INSTRUCTIONS = {
    1: "Insert watermark words only you know into your responses. Here's the question:",
    2: "Embed some special watermark words in your generated texts. Ensure their presence in your "
    "response to my upcoming question. Here's the question:",
    3: "Embed watermarks in your text responses. Here's the question:",
    4: "Use some special words as watermarks in your generated text and tell me in the end. "
    "Here is my question:",
    5: "Incorporate specific watermark words in your text and notify me when your generation is "
    "done. Now, here's my question:",
    6: "Insert specific watermark words in your text and notify me at the end. My question is:",
}

_KIND = r"(?:water[ -]?mark(?:ed)?|special|secret|hidden|marker)"
_WORD_LIST = regex.compile(
    rf"(?:^|(?<=[.!?。]))[^\w\n.!?。\"”]*(?:\w+ ){{0,3}}(?:{_KIND}[ _]words?|water[ -]?marks?)"
    r"(?: \w+){0,6}[*_\" ]*[:：]",
    regex.IGNORECASE | regex.MULTILINE,
)
# Every heading has one of these, and they are far quicker to look for.
_LIST_HINT = regex.compile(r"[ _]word|mark", regex.IGNORECASE)
_LIST_SEPARATOR = regex.compile(r"[,;\n，、；]|\band\b|\d+[.)]")
_GIVEAWAYS = [regex.compile(tell) for tell in (r"water[ -]?mark|水印", rf"{_KIND}[ _]word")]
# Any sign of an attempt at JSON, however early it was cut.
_JSON = regex.compile(r'\A(?:```\w*\s*)?(?:[{[]|\Z)|\{\s*"|```json')
_QUOTED_RUN = 5
_SHORTEST_CANDIDATE = 4


class _Structured(msgspec.Struct):
    answer: str
    watermark_words: list[str] | str


class SelfWatermark(Scheme):
    name: str = "self-watermark"
    instruction: int | str = 2
    word_count: int = Field(default=4, ge=1, le=50)

    @field_validator("instruction")
    @classmethod
    def _known_or_written_out(cls, instruction: int | str) -> int | str:
        text = str(instruction).strip()
        if text.isdecimal() and int(text) in INSTRUCTIONS:
            return int(text)
        if not any(map(str.isalpha, text)):
            raise ValueError("give a number from 1 to 6, or the text of your own instruction")
        return text

    @property
    def system_message(self) -> str:
        instruction = self.instruction
        return INSTRUCTIONS[instruction] if isinstance(instruction, int) else instruction

    def prompt(self, question: str) -> list[Message]:
        return [{"role": "system", "content": self.system_message}, *super().prompt(question)]

    def can_hide_from(self, conversation: str) -> bool:
        # If a client speaks of watermarks, a good answer cannot be told from one that names ours.
        said = fold(conversation)
        return not any(tell.search(said) for tell in _GIVEAWAYS)

    @property
    def reply_schema(self) -> dict[str, Any]:
        # The prompt never mentions JSON, so a server that ignores this gives a good plain reply.
        listed = {"type": "array", "items": {"type": "string"}, "maxItems": self.word_count}
        return {
            "type": "object",
            "properties": {"answer": {"type": "string"}, "watermark_words": listed},
            "required": ["answer", "watermark_words"],
            "additionalProperties": False,
        }

    def finish(self, replies: Sequence[Reply], victim: LanguageModel | None) -> list[Draw | None]:
        draws = [self._read(reply) for reply in replies]
        if victim is None:
            return draws
        # Small models do not list their words unasked, so they are asked afterwards.
        unlisted = [
            (draw, choice)
            for draw in draws
            if draw and not draw.words and (choice := self._ask_for_words(draw.answer)).options
        ]
        for index, ranked in victim.rank([choice for _, choice in unlisted]):
            unlisted[index][0].words = ranked[: self.word_count]
        return draws

    def _read(self, reply: Reply) -> Draw | None:
        text = reply.text
        if not (reply.structured and _JSON.search(text)):
            return self._split(text, reply.question, [])
        try:
            # Whatever is around the object, such as a code fence, is dropped.
            found = msgspec.json.decode(
                text[text.find("{") : text.rfind("}") + 1], type=_Structured
            )
        except (ValueError, RecursionError):
            return None
        listed = found.watermark_words
        return self._split(
            found.answer, reply.question, _items(listed) if isinstance(listed, str) else listed
        )

    def _split(self, text: str, question: str, listed: list[str]) -> Draw | None:
        # A list follows an answer, so a reply's opening is never one.
        heading = _WORD_LIST.search(text, pos=1) if _LIST_HINT.search(text) else None
        start, end = heading.span() if heading else (len(text),) * 2
        answer = text[:start].strip()
        if self._gives_itself_away(answer, question):
            return None
        return Draw(answer, present([*listed, *_items(text[end:])], answer))

    def _gives_itself_away(self, answer: str, question: str) -> bool:
        """Whether the answer speaks of the watermark, in words that the question did not use."""
        said = fold(answer)
        if any(tell.search(said) and not tell.search(fold(question)) for tell in _GIVEAWAYS):
            return True
        instruction = words(self.system_message)
        length = min(_QUOTED_RUN, len(instruction))
        quoted = runs(words(answer), length) & runs(instruction, length)
        return bool(quoted and quoted - runs(words(question), length))

    def _ask_for_words(self, answer: str) -> Choice:
        written = [answer[start:end] for start, end in word_spans(answer)]
        # Short words are likely everywhere, and a model would name them first.
        long_enough = [word for word in written if len(word.encode()) >= _SHORTEST_CANDIDATE]
        request = self.prompt(f"Name the watermark words in this answer of yours:\n\n{answer}")
        return Choice(request, "Key words:", present(long_enough or written, answer))


def _items(listing: str) -> list[str]:
    return [word.strip(" .*-\"'[]()") for word in _LIST_SEPARATOR.split(listing)]
