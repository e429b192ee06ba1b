"""No reply is ever received without its row, and erasing takes no other client's."""

import resource
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import openai
import pytest
from builders import ledger
from serve.servers import running_proxy

from modelshield.cli import main
from modelshield.records import jsonl
from modelshield.records.ledger import read_ledger


def test_after_kill_9_under_load_every_received_reply_has_its_row(upstream, tmp_path, open_account):
    received = []
    with running_proxy(upstream.url, tmp_path, "--workers", "2") as proxy:
        account = open_account(proxy, "acme")

        def load(_):
            with suppress(openai.APIConnectionError):
                while True:
                    received.append(account.ask().choices[0].message.content)
                    if len(received) >= 100:
                        proxy.kill()

        with ThreadPoolExecutor(12) as pool:
            list(pool.map(load, range(12)))
    assert len(set(received)) >= 100
    assert set(received) <= {row.reply.answer for row in read_ledger(proxy.ledger)}


def test_a_full_disk_gives_an_error_and_spoils_nothing(account, proxy):
    received = [account.ask()]
    (part,) = proxy.ledger.glob("*.jsonl")
    before = part.read_bytes()
    # A limit on file size fails a write halfway, as a full disk does.
    room = (len(before) + 50, resource.RLIM_INFINITY)
    unlimited = resource.prlimit(proxy.process.pid, resource.RLIMIT_FSIZE, room)
    try:
        for stream in (False, True):
            with pytest.raises(openai.InternalServerError, match="503"):
                account.ask(stream=stream)
    finally:
        resource.prlimit(proxy.process.pid, resource.RLIMIT_FSIZE, unlimited)
    assert part.read_bytes() == before
    received.append(account.ask())
    assert [row.reply.answer for row in account.rows] == [
        reply.choices[0].message.content for reply in received
    ]


def test_erasing_beside_a_running_proxy(account, proxy, open_account):
    leaver, done = open_account(proxy, "leaver"), threading.Event()

    def load(_):
        received = [account.ask()]
        while not done.is_set():
            received.append(account.ask())
        return [reply.choices[0].message.content for reply in received]

    with ThreadPoolExecutor(3) as pool:
        loads = pool.map(load, range(3))
        try:
            for _ in range(8):
                leaver.ask("A private matter.")
                assert main(["erase", "--ledger", str(proxy.ledger), "--client", "leaver"]) == 0
        finally:
            done.set()
    received = [answer for answers in loads for answer in answers]
    assert sorted(row.reply.answer for row in account.rows) == sorted(received)
    assert not any(b"private matter" in file.read_bytes() for file in proxy.ledger.iterdir())


@pytest.mark.parametrize("is_folder", [False, True])
def test_erasing_takes_journals_and_cut_rows_too(upstream, tmp_path, is_folder):
    path, questions = tmp_path / "ledger", tmp_path / "questions.txt"
    part = path / "part.jsonl" if is_folder else path
    rows = ledger(6, clients=("stayer", "leaver"))
    jsonl.append(part, rows)
    with part.open("ab") as file:
        file.write(b'{"client": "leaver", "question": "Cut sh')
    questions.write_text("Why?\nHow?\n")
    protect = f"protect --questions {questions} --victim {upstream.url} --ledger {path}"
    for client in ("stayer", "leaver"):
        main(f"{protect} --client {client} --max-requests 1".split())

    erase = f"erase --ledger {path} --client leaver".split()
    assert [main(erase), main(erase)] == [0, 2]
    assert part.read_bytes() == jsonl.encode(rows[::2])
    assert part.stat().st_mode & 0o777 == 0o600
    assert len(list(tmp_path.rglob("*.journal"))) == 1
    main(f"{protect} --client stayer".split())
    assert (len(read_ledger(path)), len(upstream.requests)) == (5, 5)
