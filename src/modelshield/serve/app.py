"""The proxy's HTTP side: who is asking, how much they may send, and what an error looks like."""

import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from modelshield.errors import InputError
from modelshield.models.api.endpoint import Endpoint
from modelshield.schemes import Scheme
from modelshield.serve import replies
from modelshield.serve.chat import read_chat
from modelshield.serve.keys import Keyring
from modelshield.serve.proxy import Proxy
from modelshield.serve.refusal import RefusalError
from modelshield.serve.settings import Serving

log = logging.getLogger(__name__)


def make_app(endpoint: Endpoint, armed: Callable[[], Scheme], settings: Serving) -> Starlette:
    keyring = Keyring(settings.keys)
    listed = {"id": endpoint.model, "object": "model", "created": 0, "owned_by": "owner"}

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[dict[str, Proxy]]:
        proxy = Proxy(endpoint, armed(), settings)
        yield {"proxy": proxy}
        await proxy.upstream.close()

    def identify(request: Request) -> str:
        kind, _, secret = request.headers.get("authorization", "").partition(" ")
        if kind.lower() == "bearer" and (client := keyring.client(secret.strip())):
            return client
        raise RefusalError(401, "invalid_api_key", "The API key is unknown or revoked.")

    def require(model: str) -> None:
        if model != endpoint.model:
            raise RefusalError(404, "model_not_found", f"The model here is `{endpoint.model}`.")

    async def models(request: Request) -> Response:
        identify(request)
        return JSONResponse({"object": "list", "data": [listed]})

    async def model(request: Request) -> Response:
        identify(request)
        require(request.path_params["name"])
        return JSONResponse(listed)

    async def complete(request: Request) -> Response:
        client = identify(request)
        body = await _read_body(request, settings.max_request_bytes)
        # Not sooner: the end of a slow request could quote a reply that left after its start.
        asked_at = datetime.now(UTC)
        chat = read_chat(body)
        require(chat.model)
        # A client that hangs up does not cancel this, so its rows are written all the same.
        served = await request.state.proxy.answer(chat, client, asked_at)
        if chat.stream:
            return Response(replies.streamed(chat, served), media_type="text/event-stream")
        return Response(replies.whole(chat, served), media_type="application/json")

    expected = (RefusalError, HTTPException, ClientDisconnect, OSError, InputError)
    return Starlette(
        routes=[
            Route("/v1/chat/completions", complete, methods=["POST"]),
            Route("/v1/models", models),
            Route("/v1/models/{name:path}", model),
        ],
        exception_handlers=dict.fromkeys(expected, _refuse),
        lifespan=lifespan,
    )


async def _read_body(request: Request, limit: int) -> bytes:
    body = bytearray()
    if int(request.headers.get("content-length", 0)) <= limit:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                break
        else:
            return bytes(body)
    raise RefusalError(413, "request_too_large", f"A request may have at most {limit:,} bytes.")


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, RefusalError):
        status, code, message = error.status, error.code, str(error)
    elif isinstance(error, HTTPException):
        status, code, message = error.status_code, "unknown_url", error.detail
    elif isinstance(error, ClientDisconnect):
        status, code, message = 400, "invalid_request", "The request was cut short."
    else:
        log.error("A request was refused, as the ledger or the keys are out of reach: %s", error)
        status, code, message = 503, "service_unavailable", "The service is unavailable."
    kind = "invalid_request_error" if status < 500 else "server_error"
    fault = {"message": message, "type": kind, "param": None, "code": code}
    return JSONResponse({"error": fault}, status)
