"""`modelshield serve`."""

import logging
import os
import socket
from dataclasses import replace
from functools import partial
from pathlib import Path

import uvicorn
from uvicorn.supervisors import Multiprocess

from modelshield.commands.checked import from_options
from modelshield.commands.protect_scheme import make_missing_key, scheme_from
from modelshield.errors import InputError
from modelshield.keyed.arming import arm
from modelshield.models.api.endpoint import Endpoint
from modelshield.models.interface import DEFAULT_LIMITS, Sampling
from modelshield.serve.app import make_app
from modelshield.serve.keys import read_keys
from modelshield.serve.settings import Serving

log = logging.getLogger(__name__)

# Longer than clients and load balancers keep an idle connection, so that they close it first.
_IDLE_SECONDS = 75


def run(
    victim: str,
    scheme: str = "self-watermark",
    instruction: str | None = None,
    key: Path | None = None,
    sample: Path | None = None,
    **options: object,
) -> None:
    settings = from_options(Serving, **options)
    marking = scheme_from(scheme, instruction)
    endpoint = Endpoint.parse(victim, "victim")
    if fault := marking.victim_fault(victim, Sampling()):
        raise InputError(f"--scheme: {fault}; choose a scheme that needs only text")
    read_keys(settings.keys)
    if settings.ledger.is_file():
        raise InputError(f"--ledger: {settings.ledger} is a file, and the proxy writes to a folder")
    make_missing_key(marking, key)
    # A key cannot be sent to another process, so each worker reads it. Its faults show here first.
    armed = partial(arm, marking, key, sample=sample)
    armed()
    if not endpoint.model:
        from modelshield.models.api.remote import RemoteModel

        endpoint = replace(endpoint, model=RemoteModel(victim, "victim", DEFAULT_LIMITS).name)
    settings.ledger.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not os.access(settings.ledger, os.W_OK):
        raise InputError(f"--ledger: {settings.ledger} cannot be written to")
    if settings.draws == 1 or settings.twin_rate == 0:
        log.warning("These settings give no twins, so the rows will prove nothing.")

    config = uvicorn.Config(
        partial(make_app, endpoint, armed, settings),
        factory=True,
        workers=settings.workers,
        loop="uvloop",
        http="httptools",
        ws="none",
        lifespan="on",
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_keep_alive=_IDLE_SECONDS,
    )
    is_v6 = ":" in settings.host
    family, host = (
        (socket.AF_INET6, f"[{settings.host}]") if is_v6 else (socket.AF_INET, settings.host)
    )
    with socket.create_server((settings.host, settings.port), family=family) as listener:
        print(
            f"Serving {endpoint.model} at http://{host}:{listener.getsockname()[1]}/v1", flush=True
        )
        if settings.workers == 1:
            uvicorn.Server(config).run([listener])
        else:
            Multiprocess(config, [listener]).run()
