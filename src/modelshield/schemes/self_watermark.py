"""The paper's watermark: the victim is told to work words of its own choosing into its answer."""

from collections.abc import Sequence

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
_LIST_SEPARATOR = regex.compile(r"[,;\n，、；]|\band\b|\d+[.)]")
_GIVEAWAYS = [regex.compile(tell) for tell in (r"water[ -]?mark|水印", rf"{_KIND}[ _]word")]
_QUOTED_RUN = 5
_SHORTEST_CANDIDATE = 4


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

    def finish(self, replies: Sequence[Reply], victim: LanguageModel) -> list[Draw | None]:
        draws = [self._split(reply) for reply in replies]
        # Small models do not list their words unasked, so they are asked afterwards.
        unlisted = [
            (draw, choice)
            for draw in draws
            if draw and not draw.words and (choice := self._ask_for_words(draw.answer)).options
        ]
        for index, ranked in victim.rank([choice for _, choice in unlisted]):
            unlisted[index][0].words = ranked[: self.word_count]
        return draws

    def _split(self, reply: Reply) -> Draw | None:
        # A list follows an answer, so a reply's opening is never one.
        heading = _WORD_LIST.search(reply.text, pos=1)
        start, end = heading.span() if heading else (len(reply.text),) * 2
        answer = reply.text[:start].strip()
        if self._gives_itself_away(answer, reply.question):
            return None
        listed = [word.strip(" .*-\"'[]()") for word in _LIST_SEPARATOR.split(reply.text[end:])]
        return Draw(answer, present(listed, answer))

    def _gives_itself_away(self, answer: str, question: str) -> bool:
        """Whether the answer speaks of the watermark, in words that the question did not use."""
        said, asked = fold(answer), fold(question)
        if any(tell.search(said) and not tell.search(asked) for tell in _GIVEAWAYS):
            return True
        instruction = words(self.system_message)
        length = min(_QUOTED_RUN, len(instruction))
        quoted = runs(words(answer), length) & runs(instruction, length)
        return bool(quoted - runs(words(question), length))

    def _ask_for_words(self, answer: str) -> Choice:
        written = [answer[start:end] for start, end in word_spans(answer)]
        # Short words are likely everywhere, and a model would name them first.
        long_enough = [word for word in written if len(word.encode()) >= _SHORTEST_CANDIDATE]
        request = self.prompt(f"Name the watermark words in this answer of yours:\n\n{answer}")
        return Choice(request, "Key words:", present(long_enough or written, answer))
