"""The proxy's part in keeping the twin test fair, rule by rule."""

import json
import threading
import time
from datetime import UTC, datetime
from http.client import HTTPConnection
from itertools import count
from random import Random
from urllib.parse import urlsplit

from remote.stand_in import capable, completion, prose


def begin_request(account, question):
    """Send all of a request but its last byte."""
    body = json.dumps({"model": "small", "messages": [{"role": "user", "content": question}]})
    connection = HTTPConnection(urlsplit(account.proxy.url).netloc)
    headers = {"Authorization": f"Bearer {account.client.api_key}", "Content-Length": len(body)}
    connection.request("POST", "/v1/chat/completions", body[:-1], headers)
    return connection


def test_rule_1_the_coin_follows_from_nothing_that_a_client_chooses(account, upstream):
    upstream.answer = lambda _: completion("Always the same.")
    for _ in range(12):
        account.ask(seed=7, n=8)
    coins = [row.served for row in account.rows]
    assert 20 < sum(coins) < 76
    assert len({tuple(coins[start : start + 8]) for start in range(0, 96, 8)}) > 6


def test_rules_1_and_6_no_draw_is_reused_whatever_the_seed(account):
    received = [c.message.content for _ in range(2) for c in account.ask(seed=7, n=4).choices]
    assert received == [row.reply.answer for row in account.rows]
    assert len({draw.answer for row in account.rows for draw in row.draws}) == 16


def test_rule_2_filters_and_stops_act_on_every_draw(account, upstream):
    turn = count()

    def sometimes_leaky(request):
        leaks = next(turn) < 16 and Random(request["seed"]).random() < 0.5
        return completion(f"{prose(request)} END{' watermark' * leaks}")

    upstream.answer = sometimes_leaky
    account.ask(n=8, stop=["never", " END"])
    assert {draw.answer for row in account.rows for draw in row.draws} <= {
        prose(request) for request in upstream.requests if "END" not in str(request)
    }
    assert sum(row.redrawn for row in account.rows) == len(upstream.requests) - 16


def test_rule_2_a_client_that_hangs_up_still_gets_its_row(account, upstream):
    asked, hung_up = threading.Event(), threading.Event()

    def slow(request):
        asked.set()
        hung_up.wait(30)
        return capable(request)

    upstream.answer = slow
    connection = begin_request(account, "Gone?")
    connection.send(b"}")
    asked.wait(30)
    connection.close()
    account.client.models.list()  # by now the proxy has seen the connection close
    hung_up.set()
    deadline = time.monotonic() + 30
    while not account.rows and time.monotonic() < deadline:
        time.sleep(0.01)
    assert [row.question for row in account.rows] == ["Gone?"]


def test_rule_4_a_request_that_could_quote_a_reply_is_asked_after_it(account):
    connection = begin_request(account, "Slow?")
    account.ask("Quick?")
    received = datetime.now(UTC)
    connection.send(b"}")
    assert connection.getresponse().status == 200
    connection.close()
    quick, slow = account.rows
    assert quick.asked_at < quick.answered_at < received < slow.asked_at
