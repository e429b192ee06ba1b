"""A model that is never asked twice for the same reply, and is loaded only if it is needed."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

from modelshield.cost import meter, timed
from modelshield.models.interface import (
    DEFAULT_LIMITS,
    ApiLimits,
    Choice,
    LanguageModel,
    Prompt,
    Role,
    Sampling,
    is_url,
)
from modelshield.progress import progress
from modelshield.records.journal import Journal
from modelshield.streams import digest

Request = TypeVar("Request", Prompt, Choice)


def open_model(name: str, role: Role, limits: ApiLimits = DEFAULT_LIMITS) -> LanguageModel:
    if is_url(name):
        from modelshield.models.api.remote import RemoteModel

        return RemoteModel(name, role, limits)
    from modelshield.models.sampling.local import LocalModel

    return LocalModel(name)


class JournaledModel:
    def __init__(
        self, name: str, journal: Journal, role: Role, limits: ApiLimits = DEFAULT_LIMITS
    ) -> None:
        self._name = name
        self._journal = journal
        self._role: Role = role
        self._limits = limits

    @cached_property
    def model(self) -> LanguageModel:
        with timed("loading_seconds"):
            return open_model(self._name, self._role, self._limits)

    def sample(self, prompts: Sequence[Prompt], sampling: Sampling) -> Iterator[tuple[int, str]]:
        def ask(new: list[Prompt]) -> Iterator[tuple[int, str | None]]:
            # An API's unusable replies were paid for too, so they are kept, as None.
            for reply in getattr(self.model, "try_to_sample", self.model.sample)(new, sampling):
                meter["replies"] += 1
                yield reply

        replies = self._once(prompts, sampling.model_dump(), "replies", ask)
        return ((index, reply) for index, reply in replies if reply is not None)

    def rank(self, choices: Sequence[Choice]) -> Iterator[tuple[int, list[str]]]:
        return self._once(choices, None, "word lists", lambda new: self.model.rank(new))

    def unanswered(self, prompts: Sequence[Prompt], sampling: Sampling) -> list[Prompt]:
        """The prompts that `sample` would put to the model."""
        settings = sampling.model_dump()
        return [one for one in prompts if self._key(one, settings) not in self._journal.known]

    def _key(self, request: Prompt | Choice, settings: object) -> str:
        given = {name: value for name, value in vars(request).items() if value is not None}
        if steering := given.get("steering"):
            given["steering"] = steering.fingerprint
        return digest(self._name, given, settings)

    def _once(
        self,
        requests: Sequence[Request],
        settings: object,
        what: str,
        ask: Callable[[list[Request]], Iterator[tuple[int, Any]]],
    ) -> Iterator[tuple[int, Any]]:
        keys = [self._key(request, settings) for request in requests]
        new = []
        for index, key in enumerate(keys):
            if key in self._journal.known:
                yield index, self._journal.known[key]
            else:
                new.append(index)
        if new:
            results = ask([requests[index] for index in new])
            for position, result in progress(results, len(new), what):
                index = new[position]
                yield index, self._journal.keep(keys[index], result, sync=is_url(self._name))
