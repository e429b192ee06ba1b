"""A model that is never asked twice for the same reply, and is loaded only if it is needed."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

from modelshield.models.interface import Choice, LanguageModel, Prompt, Sampling
from modelshield.progress import progress
from modelshield.records.journal import Journal
from modelshield.streams import digest

Request = TypeVar("Request", Prompt, Choice)


def open_model(name: str) -> LanguageModel:
    from modelshield.models.local import LocalModel

    return LocalModel(name)


class JournaledModel:
    def __init__(self, name: str, journal: Journal) -> None:
        self._name = name
        self._journal = journal

    @cached_property
    def _model(self) -> LanguageModel:
        return open_model(self._name)

    def sample(self, prompts: Sequence[Prompt], sampling: Sampling) -> Iterator[tuple[int, str]]:
        return self._once(
            prompts, sampling.model_dump(), "replies", lambda new: self._model.sample(new, sampling)
        )

    def rank(self, choices: Sequence[Choice]) -> Iterator[tuple[int, list[str]]]:
        return self._once(choices, None, "word lists", lambda new: self._model.rank(new))

    def _once(
        self,
        requests: Sequence[Request],
        settings: object,
        what: str,
        ask: Callable[[list[Request]], Iterator[tuple[int, Any]]],
    ) -> Iterator[tuple[int, Any]]:
        keys = [digest(self._name, vars(request), settings) for request in requests]
        new = []
        for index, key in enumerate(keys):
            if key in self._journal.known:
                yield index, self._journal.known[key]
            else:
                new.append(index)
        if new:
            results = ask([requests[index] for index in new])
            for position, result in progress(results, len(new), what):
                yield new[position], self._journal.keep(keys[new[position]], result)
