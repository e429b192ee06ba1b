"""Clients that react to what they were served, and a suspect that never saw any of it.

Later rows then follow from earlier coins. Tossing new coins over a fixed ledger cannot show that.
"""

from functools import partial
from random import Random

import numpy as np
import pytest
from builders import row, text

from modelshield.detection.docket import Docket
from modelshield.detection.game import log_evidence
from modelshield.detection.probes import plan_probes
from modelshield.detection.verdict import hear, judge
from modelshield.probing import Probe, probe
from modelshield.records.pairs import Pair
from modelshield.records.testimony import Testimony
from modelshield.verification.audit import audit

UNSUSPICIOUS = -3


class Service:
    def __init__(self, **fields):
        self.random, self.rows, self.fields = Random(0), [], fields

    def ask(self, question, draws=None, client="acme"):
        draws = draws or [text(self.random), text(self.random)]
        now, served = 2 * len(self.rows), self.random.randrange(len(draws))
        fields = {"served": served, "client": client, "times": (now, now + 1), "id": str(now)}
        self.rows.append(row(question, *draws, **fields | self.fields))
        return draws[served]


class Knowledgeable:
    def __init__(self, answer):
        self.answer = answer

    def sample(self, prompts, sampling):
        return enumerate(self.answer(prompt.messages[-1]["content"]) for prompt in prompts)


def audited(rows, answer, budget=2000, client=None):
    docket = Docket(rows, client)
    plan, hearing = plan_probes(docket, budget), partial(hear, alpha=1e-6)
    return audit(docket, plan, Knowledgeable(answer), None, Probe(), hearing)[1]


@pytest.mark.parametrize("second", ["acme", "backup"])
@pytest.mark.parametrize(
    ("fields", "right", "wrong"),
    [
        ({}, "Yes", "No"),
        ({"times": None}, "Yes", "No"),
        ({"version": 1}, "Yes, that is quite so.", "No, it never was."),
    ],
)
def test_rule_6_a_retry_whose_draws_coincide_drops_no_earlier_row(second, fields, right, wrong):
    service = Service(**fields)
    questions = [f"q{n}" for n in range(1500)]
    for question in questions:
        if service.ask(question, service.random.choices([right, wrong], k=2)) == wrong:
            service.ask(question, service.random.choices([right, wrong], k=2), second)
    assert judge(service.rows, [Pair(q, right) for q in questions]).log10_p > UNSUSPICIOUS


def test_rule_6_a_reply_that_was_cached_for_another_client_accuses_neither():
    service = Service(id=None)
    for n in range(60):
        service.ask(f"q{n}")
    first = service.rows.copy()
    for one in first:
        service.ask(one.question, [draw.answer for draw in one.draws], "thief")
        service.rows[-1].served = one.served
    assert judge(service.rows, [Pair(r.question, r.reply.answer) for r in first]).accused == []


def test_rule_5_asking_again_makes_a_question_no_likelier_to_be_probed():
    service, good = Service(), {}
    for question in (f"q{n}" for n in range(3000)):
        good[question] = text(service.random, 8)
        draws = [f"{good[question]} {text(service.random, 5)}", text(service.random, 13)]
        if service.ask(question, draws) == draws[0] and service.random.random() < 0.1:
            service.ask(question, client="review")
    assert audited(service.rows, good.get, budget=300).log10_p > UNSUSPICIOUS


def test_rule_5_a_rephrased_retry_makes_the_row_before_it_no_less_likely_to_be_probed():
    service, good = Service(), {}
    for client in range(3000):
        for attempt in range(8):
            question = f"q{client} {attempt}"
            good[question] = text(service.random, 8)
            draws = [f"{good[question]} {text(service.random, 5)}", text(service.random, 13)]
            if service.ask(question, draws, f"client {client}") == draws[0]:
                break
    planned = plan_probes(Docket(service.rows), 1500)
    assert sum(one.rows[0].served == 0 for one in planned) == pytest.approx(750, abs=60)


def test_rule_5_a_question_gets_no_more_probes_for_being_repeated():
    answers = probe(Knowledgeable(str.upper), ["a", "b", "a"], Probe(answers=2), "stream")
    assert [pair.answer for pair in answers] == ["A", "A", "B", "B"]


def test_rule_5_a_file_with_one_answer_a_row_says_nothing_by_their_number():
    service = Service()

    def say(question, length):
        return " ".join(service.random.sample([f"{question}t{k}" for k in range(60)], length))

    for question in (f"q{n}" for n in range(1500)):
        for _ in range(6):
            draws = [say(question, service.random.choice([6, 30])) for _ in range(2)]
            if len(service.ask(question, draws).split()) == 6:
                break
    answers = [Pair(row.question, say(row.question, 6)) for row in service.rows]
    assert judge(service.rows, answers).log10_p > UNSUSPICIOUS


def travellers(earlier_client="other", earlier_draws=2):
    """A reply names a city, and the client asks about it. Both cities were asked about before."""
    service, known = Service(), {}
    for n in range(200):
        cities = {f"city{k}": f"{text(service.random, 3)} sight{k} dish{k}" for k in (n, n + 1000)}
        for city, facts in cities.items():
            known[f"About {city}"] = facts
            draws = [text(service.random) for _ in range(earlier_draws)]
            service.ask(f"About {city}", draws, earlier_client)
        known[f"Where to, {n}?"] = text(service.random)
        reply = service.ask(f"Where to, {n}?", [" ".join(pair) for pair in cities.items()])
        service.ask(f"About {reply.split()[0]}")
    return service.rows, known


@pytest.mark.parametrize("client", [None, "acme"])
def test_rule_4_a_follow_up_is_not_dated_by_another_clients_row(client):
    rows, known = travellers()
    own = dict.fromkeys(row.question for row in rows if row.client == "acme")
    assert (
        judge(rows, [Pair(q, known[q]) for q in list(own)[1:]], client=client).log10_p
        > UNSUSPICIOUS
    )
    assert audited(rows, known.get, client=client).log10_p > UNSUSPICIOUS


def test_rule_4_a_follow_up_is_not_dated_by_a_row_that_was_never_to_be_probed():
    rows, known = travellers("acme", earlier_draws=1)
    assert audited(rows, known.get).log10_p > UNSUSPICIOUS


def test_rule_4_a_sampled_file_does_not_favour_small_clients_that_asked_no_more():
    service = Service()
    good = {f"popular {n}": text(service.random, 8) for n in range(1000)}
    for client in range(4000):
        question = f"popular {client % 1000}"
        draws = [f"{good[question]} {text(service.random, 5)}", text(service.random, 13)]
        if service.ask(question, draws, f"client {client}") != draws[0]:
            service.ask(f"follow-up {client}", client=f"client {client}")
    docket = Docket(service.rows)
    sample = [q for q in dict.fromkeys(docket.questions) if service.random.random() < 0.5]
    answered = docket.seat(
        Testimony([Pair(question, "Something.") for question in sample])
    ).answered
    assert answered.tolist() == list(map(set(sample).__contains__, docket.questions))


def test_rule_4_a_fresh_probe_stays_fresh_when_a_client_asks_it_too():
    service, fresh = Service(), []
    for n in range(100):
        sides = {
            side: f"{side}{n}a {side}{n}b {text(service.random, 4)}" for side in ("pro", "con")
        }
        fresh += [Pair(f"{side} of {n}?", facts) for side, facts in sides.items()]
        reply = service.ask(f"Describe {n}", list(sides.values()))
        service.ask(f"{'con' if reply.startswith('pro') else 'pro'} of {n}?")
    assert hear(Docket(service.rows), Testimony(fresh=fresh), 1e-6).log10_p > UNSUSPICIOUS


@pytest.mark.parametrize("order", [1, -1])
def test_rule_4_rows_of_one_tick_do_not_know_each_other(order):
    random, rows, answers = Random(0), [], []
    for n in range(100):
        asked = row(f"q{n}", text(random), text(random), served=random.randrange(2), times=(n, n))
        translate = asked.reply.answer.replace("w", "W-")
        coin = random.randrange(2)
        rows += [asked, row(translate, text(random), text(random), served=coin, times=(n, n))]
        answers += [Pair(asked.question, text(random)), Pair(translate, asked.reply.answer)]
    assert judge(rows[::order], answers).log10_p > UNSUSPICIOUS


def test_rule_7_more_rows_do_not_change_what_was_staked_before():
    def won(idle_rows):
        payouts = np.array([[0.5] * 5 + [1.9] * 10 + [1] * idle_rows])
        return log_evidence([payouts], np.zeros(15 + idle_rows, int))

    assert won(0) == pytest.approx(won(5000))
