"""What the proxy costs, against an upstream that answers at once. All of it runs on loopback."""

import asyncio
import json
import multiprocessing
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from random import Random
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import aiohttp
import psutil
import uvloop
from aiohttp import web

from bench.timing import print_row
from modelshield.records.ledger import read_ledger
from modelshield.serve.keys import issue
from tests.builders import text
from tests.serve.servers import RunningProxy, running_proxy

RATE = 300
ROUNDS = 1000
REPLY_WORDS = 100


def run(seconds: int = 60) -> None:
    with (
        TemporaryDirectory() as folder,
        _instant_upstream() as upstream,
        running_proxy(f"{upstream}#instant", Path(folder)) as proxy,
    ):
        uvloop.run(_measure(upstream, proxy, seconds))


async def _measure(upstream: str, proxy: RunningProxy, seconds: int) -> None:
    headers = {"Authorization": f"Bearer {issue(proxy.keys, 'bench')}"}
    timeout = aiohttp.ClientTimeout(total=30)
    async with aiohttp.ClientSession(headers=headers, timeout=timeout) as session:

        async def ask(base: str, question: str) -> tuple[str, str, float]:
            request = {"model": "instant", "messages": [{"role": "user", "content": question}]}
            start = time.perf_counter()
            async with session.post(f"{base}/chat/completions", json=request) as response:
                answer = (await response.json())["choices"][0]["message"]["content"]
            return question, answer, 1000 * (time.perf_counter() - start)

        added = [
            (await ask(proxy.url, "Why?"))[2] - (await ask(upstream, "Why?"))[2]
            for _ in range(ROUNDS)
        ]

        # Requests leave on a timetable, whether or not the earlier ones are back.
        worker = psutil.Process(proxy.process.pid)
        start, cpu_before, sent = time.perf_counter(), sum(worker.cpu_times()[:2]), []
        for number in range(RATE * seconds):
            await asyncio.sleep(start + number / RATE - time.perf_counter())
            sent.append(asyncio.create_task(ask(proxy.url, f"Why {number}?")))
        outcomes = await asyncio.gather(*sent, return_exceptions=True)
        elapsed, cpu = time.perf_counter() - start, sum(worker.cpu_times()[:2]) - cpu_before

    received = [outcome for outcome in outcomes if isinstance(outcome, tuple)]
    recorded = {(row.question, row.reply.answer) for row in read_ledger(proxy.ledger)}
    lost = len(sent) - sum(outcome[:2] in recorded for outcome in received)
    waits = quantiles((outcome[2] for outcome in received), n=100)
    print()
    print_row(f"Proxy: one worker, two draws of {REPLY_WORDS} words", "Measured")
    print_row("---", "--:")
    print_row("Added latency, one request at a time (median)", f"{median(added):.2f} ms")
    print_row(f"Replies a second, offered {RATE} for {seconds} s", f"{len(received) / elapsed:.1f}")
    print_row("Requests that failed or have no row", f"{lost} of {len(sent):,}")
    print_row("Latency at that rate (median, 99%)", f"{waits[49]:.2f} ms, {waits[98]:.2f} ms")
    print_row("The proxy's CPU time a request", f"{1000 * cpu / len(sent):.2f} ms")


@contextmanager
def _instant_upstream() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = multiprocessing.get_context("spawn").Process(target=_answer, args=[listener])
        process.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        finally:
            process.kill()
            process.join()


def _answer(listener: socket.socket) -> None:
    random = Random(0)
    answers = (text(random, REPLY_WORDS) for _ in range(1000))
    said = (json.dumps({"answer": one, "watermark_words": one.split()[:4]}) for one in answers)
    bodies = cycle([json.dumps({"choices": [{"message": {"content": one}}]}) for one in said])

    async def complete(request: web.Request) -> web.Response:
        await request.read()
        return web.json_response(text=next(bodies))

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    web.run_app(app, sock=listener, print=None, access_log=None, loop=uvloop.new_event_loop())


if __name__ == "__main__":
    run()
