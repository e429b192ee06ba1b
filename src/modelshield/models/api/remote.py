"""A language model behind an OpenAI-compatible API."""

import logging
import re
import threading
from collections.abc import Iterator, Sequence
from functools import partial

import httpx2
import openai

from modelshield.errors import InputError
from modelshield.models.api.budget import Budget, prompt_tokens
from modelshield.models.api.dialect import TOO_LONG, Completion, Negotiation, read_completion
from modelshield.models.api.endpoint import Endpoint
from modelshield.models.api.pool import side_by_side
from modelshield.models.interface import ApiLimits, Choice, Prompt, Role, Sampling
from modelshield.words import searchable

log = logging.getLogger(__name__)

_RETRIES = 4
_NAMING_WORDS = Sampling(max_new_tokens=32, temperature=0)
_NO_QUOTA = "insufficient_quota"
# Refusals of one question, which must not end the run.
_UNANSWERABLE = re.compile(f"{TOO_LONG.pattern}|content_(filter|policy)|invalid_prompt")
_HEADERS_FOR_OTHERS = {"accept", "content-length", "content-type", "host"}


class RemoteModel:
    def __init__(self, url: str, role: Role, limits: ApiLimits) -> None:
        self._endpoint = Endpoint.parse(url, role)
        self._concurrency = limits.concurrency
        self._budget = Budget(limits)
        self._stop = threading.Event()
        self._refused: set[str] = set()
        self._client = openai.OpenAI(
            base_url=self._endpoint.base,
            api_key="set by _before_sending",
            max_retries=_RETRIES,
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False,
                event_hooks={"request": [self._before_sending], "response": [_before_retrying]},
            ),
        )
        self.name = self._endpoint.model or self._only_model()

    def sample(self, prompts: Sequence[Prompt], sampling: Sampling) -> Iterator[tuple[int, str]]:
        return ((index, reply) for index, reply in self.try_to_sample(prompts, sampling) if reply)

    def try_to_sample(
        self, prompts: Sequence[Prompt], sampling: Sampling
    ) -> Iterator[tuple[int, str | None]]:
        """As `sample`, with None for each prompt that got no usable reply."""
        unusable = 0
        ask = partial(self._ask, sampling=sampling)
        for index, reply in side_by_side(ask, prompts, self._concurrency, self._stop):
            unusable += reply is None
            yield index, reply
        if unusable:
            log.warning("%d of %d replies had no content, and are not used", unusable, len(prompts))

    def rank(self, choices: Sequence[Choice]) -> Iterator[tuple[int, list[str]]]:
        """An API cannot be held to the options, so these are only the ones that its reply names."""
        prompts = [Prompt(choice.messages, seed=0) for choice in choices]
        for index, reply in self.try_to_sample(prompts, _NAMING_WORDS):
            said = searchable(reply or "")
            places = {word: said.find(searchable(word)) for word in choices[index].options}
            yield index, sorted((w for w in places if places[w] >= 0), key=places.__getitem__)

    def _ask(self, prompt: Prompt, sampling: Sampling) -> str | None:
        # All are stated, since a server fills in what is missing from the model's own config.
        settings = {
            "max_tokens": sampling.max_new_tokens,
            "temperature": sampling.temperature,
            "top_k": sampling.top_k,
            "top_p": 1,
        }
        spent = worst = prompt_tokens([prompt]) + sampling.max_new_tokens
        self._budget.reserve(worst)
        try:
            reply = self._complete(
                Negotiation(prompt, {"model": self.name}, settings, self._refused)
            )
            spent = (reply.usage and reply.usage.total_tokens) or worst
        finally:
            self._budget.settle(worst, spent)
        return (reply.first.message.content or "").strip() or None

    def _complete(self, request: Negotiation) -> Completion:
        while True:
            try:
                response = self._client.post(
                    "/chat/completions", content=request.body, cast_to=httpx2.Response
                )
            except openai.APIStatusError as error:
                status, complaint = error.status_code, error.response.text
                if request.reword(status, complaint):
                    continue
                if status != 400 or not _UNANSWERABLE.search(complaint):
                    raise self._explained(error) from None
                log.warning("%s", self._explained(error))
                return Completion()
            except openai.APIError as error:
                raise self._explained(error) from None
            request.succeeded()
            return read_completion(response.content, self._endpoint)

    def _only_model(self) -> str:
        try:
            return self._endpoint.only_model(self._client.get("/models", cast_to=bytes))
        except openai.APIError as error:
            raise self._explained(error) from None

    def _explained(self, error: openai.APIError) -> InputError:
        base = self._endpoint.base
        if not isinstance(error, openai.APIStatusError):
            cause = self._endpoint.redact(str(error.__cause__ or error))
            return InputError(f"{base} cannot be reached: {cause}")
        if _NO_QUOTA in error.response.text:
            return InputError(f"{base}: the quota is exhausted; run it again when there is more")
        return InputError(self._endpoint.explain(error.status_code, error.response.text))

    def _before_sending(self, request: httpx2.Request) -> None:
        """Runs for the client's retries too, so that they keep to the rate."""
        if self._endpoint.role != "victim":
            # The client adds headers from the OPENAI_* variables, which are the owner's.
            for name in set(request.headers) - _HEADERS_FOR_OTHERS:
                del request.headers[name]
        request.headers.pop("Authorization", None)
        request.headers.update(self._endpoint.authorization)
        if self._stop.wait(self._budget.seconds_to_wait()):
            raise KeyboardInterrupt


def _before_retrying(response: httpx2.Response) -> None:
    if response.status_code == 429 and _NO_QUOTA.encode() in response.read():
        response.headers["x-should-retry"] = "false"
