"""Which fields of a row hold its question and its answer."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import msgspec

from modelshield.errors import InputError
from modelshield.records.texts import answers_in, opening_of, text_of

# Names in ranks: a later rank counts only if no name of an earlier one is there, and two names
# of one rank are ambiguous.
Ranks = Sequence[Sequence[str]]

_CONVERSATIONS = ("messages", "conversations", "conversation")
_ANSWERS = ("answer", "response", "completion", "output")
_HC3_LISTS = ("human_answers", "chatgpt_answers")
_CONTEXTS: Ranks = [("input", "context")]
_HISTORIES: Ranks = [("history",)]
QUESTIONS: Ranks = [("question", "prompt", "instruction", *_CONVERSATIONS), ("query", "input")]
REFERENCE_ANSWERS: Ranks = [_ANSWERS, ("human_answers", "best_answer")]
MODEL_ANSWERS: Ranks = [_ANSWERS, ("chatgpt_answers",)]
HUMAN_TEXTS: Ranks = [("text", *_ANSWERS), *REFERENCE_ANSWERS[1:]]


def fold(name: str) -> str:
    """Make "Best Answer", "best-answer" and "BestAnswer" one name."""
    return re.sub(r"[\s_-]+", "", name).casefold()


@dataclass(frozen=True)
class Wanted:
    """A field to look for, by the user's name for it or else by its usual names."""

    role: str
    usual: Ranks
    named: str | None = None
    how_to_name: str = "keep only one"

    @property
    def ranks(self) -> Ranks:
        return self.usual if self.named is None else [[self.named]]

    def find(self, keys: Sequence[str]) -> str | None:
        if self.named in keys:
            return self.named
        for rank in self.ranks:
            names = set(map(fold, rank))
            found = [key for key in keys if fold(key) in names]
            if len(found) > 1:
                cause = f"each of {_listed(found)} could be the {self.role}"
                raise InputError(f"{cause}; {self.how_to_name}")
            if found:
                return found[0]
        return None

    def missing(self, keys: Sequence[str]) -> str:
        name = self.role if self.named is None else repr(self.named)
        found = f"found the fields {_listed(keys)}" if keys else "found plain text without fields"
        return f"no {name} field: {found}" + (f"; {self.how_to_name}" if keys else "")


def field_names(*wanted: Wanted) -> set[str]:
    """Every folded name that reading these fields can depend on."""
    groups = [*(field.ranks for field in wanted), _CONTEXTS, _HISTORIES]
    return {fold(name) for ranks in groups for rank in ranks for name in rank}


class Layout:
    """Where rows with the given keys keep their question and answers."""

    def __init__(self, keys: Sequence[str], question: Wanted, answer: Wanted) -> None:
        found = question.find([key for key in keys if key != answer.named])
        if found is None:
            raise InputError(question.missing(keys))
        others = [key for key in keys if key != found]
        self.question = found
        self.is_chat = fold(found) in _CONVERSATIONS
        self.answer = answer.find(others)
        self.answer_is_named = answer.named is not None
        self.history = Wanted("history", _HISTORIES).find(others)
        self.context = None
        if fold(found) == "instruction":
            rest = [key for key in others if key != self.answer]
            self.context = Wanted("instruction's context", _CONTEXTS).find(rest)

    def read(self, row: Mapping[str, object]) -> tuple[str, list[str]] | None:
        """Return the row's question and answers, or None if it is not a conversation's start."""
        if self.history is not None and row[self.history] not in (None, "", "[]", []):
            return None
        asked = row[self.question]
        answers = [] if self.answer is None else read_field(row, self.answer)
        if self.is_chat or isinstance(asked, list):
            return self._read_chat(_unpacked(self.question, asked), answers)
        context = None if self.context is None else row[self.context]
        question = text_of("\n\n".join(filter(None, map(text_of, [asked, context]))))
        if not question:
            raise InputError(f"the question ({self.question!r}) is empty")
        return question, answers

    def _read_chat(self, conversation: object, answers: list[str]) -> tuple[str, list[str]] | None:
        opening = opening_of(conversation)
        if opening is None:
            return None
        replies = [] if opening.reply is None else [opening.reply]
        if self.answer is None and not self.answer_is_named:
            return opening.question, replies
        if opening.goes_on:  # The answer beside a conversation is to its last turn.
            return opening.question, []
        if replies and replies != answers and not self.answer_is_named:
            both = _listed([self.question, str(self.answer)])
            raise InputError(f"{both} hold different answers; name the answer field, or drop it")
        return opening.question, answers


def read_field(row: Mapping[str, object], key: str) -> list[str]:
    """Return the answers or texts under `key`."""
    value = row[key]
    if (
        key.lower() in _HC3_LISTS
        and isinstance(value, str)
        and value.startswith(("['", '["', "[]"))
    ):
        value = _unpacked(key, value)
    return answers_in(value)


def _unpacked(key: str, value: object) -> object:
    """A table's cell can hold a list only as JSON text."""
    try:
        return msgspec.json.decode(value) if isinstance(value, str) else value
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise InputError(f"{key!r} must hold a list, written as JSON: {error}") from error


def _listed(names: Iterable[str]) -> str:
    shown = [repr(name if len(name) <= 40 else f"{name[:40]}...") for name in names]
    return ", ".join(shown[:30]) + (", ..." if len(shown) > 30 else "")
