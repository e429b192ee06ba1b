"""Starting the proxy, and a real model's server, as processes on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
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
        _kill_group(self.process)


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
    """The URL of `transformers serve` with a small instruction-tuned model, named in the URL.

    It batches, so it is several times faster with 32 requests at once than with two.
    """
    from modelshield.models.hub import locate

    # When it batches, it samples only if the model's own config says so.
    model = scratch / "model"
    shutil.copytree(locate(SMALL_MODEL), model, copy_function=_link)
    config = model / "generation_config.json"
    sampled = json.loads(config.read_text()) | {"do_sample": True, "temperature": 0.8, "top_k": 50}
    config.unlink()
    config.write_text(json.dumps(sampled))

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", model]
    command += f"--host 127.0.0.1 --port {port} --device cpu --continuous-batching".split()
    command += ["--cb-block-size", "32", "--cb-num-blocks", "512", "--cb-max-batch-tokens", "256"]
    log, offline = scratch / "server.log", os.environ | {"HF_HUB_OFFLINE": "1"}
    with (
        log.open("w") as sink,
        subprocess.Popen(
            command, stdout=sink, stderr=sink, env=offline, start_new_session=True
        ) as server,
    ):
        try:
            while "Uvicorn running" not in log.read_text():
                assert server.poll() is None, log.read_text()
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1#{model}"
        finally:
            _kill_group(server)


def _link(source, target):
    Path(target).symlink_to(source)


def _kill_group(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
