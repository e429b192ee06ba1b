"""The proxy's calls to the victim. They use aiohttp, for its low cost a request."""

import logging

import aiohttp

from modelshield.models.api.dialect import (
    TOO_LONG,
    Candidate,
    Fields,
    Negotiation,
    read_completion,
)
from modelshield.models.api.endpoint import Endpoint
from modelshield.models.interface import Prompt
from modelshield.serve.refusal import RefusalError

log = logging.getLogger(__name__)

_CONNECTIONS = 1024
_TIMEOUT = aiohttp.ClientTimeout(total=600, sock_connect=10)
# Shorter than servers keep an idle connection, so that none closes under a request.
_IDLE_SECONDS = 2


class Upstream:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._refused: set[str] = set()
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=_CONNECTIONS, keepalive_timeout=_IDLE_SECONDS),
            headers={"Content-Type": "application/json"} | endpoint.authorization,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=_TIMEOUT,
        )

    async def close(self) -> None:
        await self._session.close()

    async def draw(self, prompt: Prompt, fixed: Fields, optional: Fields) -> Candidate:
        request = Negotiation(prompt, fixed, optional, self._refused)
        while True:
            status, body = await self._post(request.body)
            if status == 200:
                break
            complaint = body.decode(errors="replace")
            if not request.reword(status, complaint):
                log.warning("%s", self._endpoint.explain(status, complaint))
                raise _refusal(status, complaint)
        request.succeeded()
        return read_completion(body, self._endpoint).first

    async def _post(self, body: bytes) -> tuple[int, bytes]:
        url = f"{self._endpoint.base}/chat/completions"
        try:
            async with self._session.post(url, data=body, allow_redirects=False) as response:
                return response.status, await response.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            log.warning("%s cannot be reached: %s", self._endpoint.base, type(error).__name__)
            raise no_answer() from None


def no_answer() -> RefusalError:
    return RefusalError(502, "model_unavailable", "The model gave no answer. Try again.")


def _refusal(status: int, complaint: str) -> RefusalError:
    if status == 429:
        return RefusalError(429, "rate_limit_exceeded", "The model is busy. Try again later.")
    if status not in (400, 413, 422):
        return no_answer()
    if TOO_LONG.search(complaint):
        return RefusalError(400, "context_length_exceeded", "The request is too long.")
    return RefusalError(400, "invalid_request", "The model refused this request.")
