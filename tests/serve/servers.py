"""Starting the proxy, and a real model's server, as processes on loopback."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import openai

from modelshield.serve.keys import issue

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@dataclass
class RunningProxy:
    process: subprocess.Popen
    url: str
    model: str
    ledger: Path
    keys: Path

    def client(self, name):
        """An unmodified OpenAI client with a new key for this account."""
        return openai.OpenAI(base_url=self.url, api_key=issue(self.keys, name), max_retries=0)

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)


@contextmanager
def running_proxy(victim, folder, *options):
    """`modelshield serve` on a free port, with its ledger and keys in the folder."""
    ledger, keys = folder / "ledger", folder / "modelshield.keys"
    keys.touch(0o600)
    command = [Path(sys.executable).with_name("modelshield"), "serve", "--victim", victim]
    command += ["--ledger", ledger, "--keys", keys, "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        proxy = RunningProxy(process, "", "", ledger, keys)
        try:
            announced = process.stdout.readline().decode().strip()
            assert announced, "the proxy did not start"
            proxy.model, _, proxy.url = announced.removeprefix("Serving ").rpartition(" at ")
            yield proxy
        finally:
            proxy.kill()


@contextmanager
def real_server(scratch):
    """The URL of llama.cpp's server, with a small instruction-tuned model."""
    from bench.sampling_peers import llama_cpp
    from modelshield.models.hub import locate

    with llama_cpp(locate(SMALL_MODEL), scratch) as server:
        yield f"http://127.0.0.1:{server.port}/v1"
