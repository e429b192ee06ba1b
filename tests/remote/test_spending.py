"""Limits are kept, and however a run stops, nothing is paid for twice."""

import signal
import subprocess
import sys
import threading
from itertools import count

import pytest
from remote.stand_in import capable, error

from modelshield.cli import main
from modelshield.models.api import budget
from modelshield.models.interface import ApiLimits
from modelshield.records.ledger import read_ledger


def test_a_dry_run_counts_what_is_left_and_touches_nothing(server, protect, tmp_path):
    status, said = protect("--dry-run")
    assert (status, server.requests, len(list(tmp_path.iterdir()))) == (0, [], 1)
    assert said.startswith("20 requests, with about 2,")
    assert "at most 5,120 tokens" in said
    protect("--max-requests", "7")
    assert protect("--dry-run")[1].startswith("13 requests")
    protect()
    assert protect("--dry-run")[1].startswith("0 requests")


# Each reply costs 100 tokens, and the next is not asked for unless about 380 are left.
@pytest.mark.parametrize("cap", [("--max-requests", "7"), ("--max-total-tokens", "1000")])
def test_a_cap_stops_the_run_and_the_next_goes_on(server, protect, ledger, cap):
    status, said = protect(*cap)
    assert (status, "stopped at the cap" in said, len(server.requests)) == (2, True, 7)
    protect()
    assert (len(read_ledger(ledger)), len(server.requests)) == (10, 20)


def test_an_exhausted_quota_is_not_retried_and_loses_nothing(server, protect, ledger):
    turn = count()
    no_quota = error(429, "You exceeded your quota.", "insufficient_quota")
    server.answer = lambda request: capable(request) if next(turn) < 9 else no_quota
    status, said = protect()
    assert (status, "quota is exhausted" in said) == (2, True)
    assert len({request["seed"] for request in server.requests}) == len(server.requests)
    server.reset()
    protect()
    assert (len(read_ledger(ledger)), len(server.requests)) == (10, 11)


def test_passing_faults_are_retried(server, protect, ledger):
    faults = iter([error(429, "Slow down."), error(500, "Oops."), error(503, "Loading.")])
    server.answer = lambda request: next(faults, None) or capable(request)
    assert (protect()[0], len(read_ledger(ledger)), len(server.requests)) == (0, 10, 23)


@pytest.mark.parametrize(
    ("how", "status", "left"),
    [(signal.SIGINT, 130, 10), (signal.SIGTERM, 130, 10), (signal.SIGKILL, -9, 14)],
)
def test_a_stopped_run_keeps_its_replies(server, command, ledger, how, status, left):
    turn, in_flight, release = count(), threading.Barrier(5), threading.Event()

    def six_then_wait(request):
        if next(turn) >= 6:
            in_flight.wait(30)
            release.wait(30)
        return capable(request)

    server.answer = six_then_wait
    program = "import sys, modelshield.cli; sys.exit(modelshield.cli.main())"
    arguments = [sys.executable, "-c", program, *command, "--concurrency", "4"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as run:
        in_flight.wait(30)
        run.send_signal(how)
        next((line for line in run.stderr if "Saving the replies" in line), None)
        release.set()
        run.stderr.read()
    assert (run.returncode, len(server.requests)) == (status, 10)
    server.reset()
    main(command)
    assert (len(read_ledger(ledger)), len(server.requests)) == (10, left)


def test_ctrl_c_sends_no_request_that_was_waiting_for_its_turn(server, protect):
    def interrupt(request):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return capable(request)

    server.answer = interrupt
    assert (protect("--requests-per-minute", "1")[0], len(server.requests)) == (130, 1)
    assert protect("--dry-run")[1].startswith("19 requests")


def test_turns_are_spaced_by_the_rate(monkeypatch):
    monkeypatch.setattr(budget.time, "monotonic", lambda: 50.0)
    limited = budget.Budget(ApiLimits(requests_per_minute=30))
    assert [limited.seconds_to_wait() for _ in range(3)] == [0, 2, 4]
