"""Auditing a live suspect. The suspects here are scripted, so that the truth is known exactly."""

import math
import shlex
import shutil
import stat
from random import Random
from unittest.mock import patch

import pytest
from builders import copier, ledger, row, stranger, text, tossed_again
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from modelshield.cli import main
from modelshield.detection.docket import Docket
from modelshield.detection.probes import plan_probes
from modelshield.errors import InputError
from modelshield.models import journaled
from modelshield.records import jsonl
from modelshield.records.ledger import Turn
from modelshield.records.pairs import Pair
from modelshield.verification import Options, inquiry, verify

URL = "http://suspect.invalid/v1"


class Suspect:
    def __init__(self):
        self.learned, self.asked, self.dies_after, self.recall = {}, [], None, 1.0

    def learn(self, rows):
        self.learned |= {row.question: row.reply.answer for row in rows}

    def sample(self, prompts, sampling):
        self.sampling = sampling
        for index, prompt in enumerate(prompts):
            if len(self.asked) == self.dies_after:
                raise KeyboardInterrupt
            question, random = prompt.messages[-1]["content"], Random(prompt.seed)
            self.asked.append(question)
            remembered = question in self.learned and random.random() < self.recall
            yield index, self.learned[question] if remembered else text(random)

    def likelihoods(self, replies):
        return [-1.0 if self.learned.get(q) == answer else -3.0 for q, answer in replies]


@pytest.fixture
def suspect(monkeypatch, tmp_path):
    model = Suspect()
    monkeypatch.setattr(journaled, "open_model", lambda *_: model)
    monkeypatch.chdir(tmp_path)
    return model


@pytest.fixture
def save(tmp_path):
    def write(rows, name="ledger.jsonl"):
        jsonl.write(tmp_path / name, rows)
        return tmp_path / name

    return write


def test_probing_stops_when_the_evidence_is_enough(suspect, save, caplog):
    rows = ledger(1000, batch=False)
    suspect.learn(rows)
    verdict = verify(save(rows), URL)
    assert (verdict.verdict, verdict.client) == ("imitation", "acme")
    assert len(suspect.asked) <= 50
    assert "of your clients' questions to http://suspect.invalid" in caplog.text


def test_the_budget_is_spread_over_the_ledger_and_its_clients(suspect, save):
    rows = ledger(2000, clients=["busy"] * 39 + ["quiet"], batch=False)
    verdict = verify(save(rows), URL, Options(budget=200))
    assert (verdict.verdict, verdict.rows, len(suspect.asked)) == ("no evidence", 200, 200)
    places = [int(question.split()[-1][:-1]) for question in suspect.asked]
    assert {place // 500 for place in places[:50]} == {0, 1, 2, 3}
    assert all(sum(place // 500 == quarter for place in places) > 15 for quarter in range(4))
    assert sum(rows[place].client == "quiet" for place in places) > 15, "its even share would be 5"


def test_rule_5_the_plan_does_not_depend_on_coins():
    rows = ledger(300, clients=("a", "b"), batch=False)
    one, two = (plan_probes(Docket(toss), 50) for toss in (rows, tossed_again(rows, Random(0))))
    assert [planned.question for planned in one] == [planned.question for planned in two]


def test_each_guilty_account_is_named(suspect, save):
    rows = ledger(900, clients=("a", "b", "c"), batch=False)
    suspect.learn(rows[0::3] + rows[601::3])
    verdict = verify(save(rows), URL)
    assert sorted(verdict.accused) == ["a", "b"]


@pytest.mark.parametrize("client", [None, "a"])
@pytest.mark.parametrize("model", [URL, "open/weights"])
def test_saved_answers_give_the_same_verdict_offline(suspect, save, model, client):
    rows = ledger(200, clients=("a", "b"))
    for later, earlier in zip(rows[101::2], rows[:100:2], strict=True):
        later.question = earlier.question
    suspect.learn(rows[:160:4])
    suspect.recall = 0.5
    path, options = save(rows), Options(client=client)
    live = verify(path, model, options)
    assert live.log10_p < -1
    later = [row(f"Later {n}?", "a", "b", client=f"new {n}", times=(900, 901)) for n in range(20)]
    assert verify(save(rows + later), live.answers_file) == replace(live, answers_file=None)
    (saved,) = path.with_name("ledger.jsonl.audits").glob("*.json")
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600


def test_rule_7_p_is_multiplied_by_the_stages_even_if_the_first_is_the_last(suspect, save):
    rows = ledger(1000)
    suspect.learn(rows)
    staged = verify(save(rows), URL)
    answers = [Pair(question, suspect.learned[question]) for question in suspect.asked]
    at_once = verify(save(rows), save(answers, "answers.jsonl"))
    assert (staged.rows, staged.tests) == (50, 4)
    assert staged.log10_p == pytest.approx(at_once.log10_p + math.log10(4))


def test_each_stage_is_heard_once(suspect, save):
    rows = ledger(200)
    suspect.learn(rows)
    with patch.object(inquiry, "hear", wraps=inquiry.hear) as hear:
        assert verify(save(rows), URL).rows == 50
    assert hear.call_count == 1


def test_rule_7_a_resumed_audit_is_the_same_game(suspect, save):
    rows = ledger(300, batch=False)
    suspect.learn(rows[::6])
    whole = verify(save(rows[:200], "other.jsonl"), URL, Options(budget=150))
    asked, suspect.asked, suspect.dies_after = suspect.asked, [], 60
    with pytest.raises(KeyboardInterrupt):
        verify(save(rows[:200]), URL, Options(budget=150))
    suspect.dies_after = None
    resumed = verify(save(rows), URL, Options(budget=150))
    assert (resumed.log10_p, suspect.asked) == (whole.log10_p, asked)


def test_open_weights_give_a_thief_away_whatever_it_says(suspect, save):
    rows = ledger(100)
    suspect.learn(rows)
    suspect.recall = 0
    assert verify(save(rows), URL).verdict == "no evidence"
    assert verify(save(rows), "open/weights").verdict == "imitation"


def test_fresh_probes_disclose_no_question_and_quote_no_reply(suspect, save, tmp_path):
    rows = ledger(100, batch=False)
    suspect.learned = {f"Fresh {n}?": row.reply.answer for n, row in enumerate(rows)}
    probes = tmp_path / "probes.txt"
    probes.write_text("\n".join([*suspect.learned, f"Go on: {rows[0].draws[0].answer}"]))
    path, options = save(rows), Options(probes=probes)
    live = verify(path, URL, options)
    assert (live.verdict, suspect.asked) == ("imitation", list(suspect.learned))
    assert verify(path, live.answers_file) == replace(live, answers_file=None)
    answers = save([Pair(*pair) for pair in suspect.learned.items()], "answers.jsonl")
    assert verify(path, answers, options).log10_p == live.log10_p
    with pytest.raises(InputError, match="--probes"):
        verify(path, answers)


def test_rule_4_the_ledgers_own_questions_are_not_fresh(save, tmp_path):
    rows = ledger(200, batch=False)
    echoes = [Pair(b.question, a.reply.answer) for a, b in zip(rows[::2], rows[1::2], strict=True)]
    probes = save(echoes, "echoes.jsonl")
    with pytest.raises(InputError, match="100 of its 100 questions are in the ledger"):
        verify(save(rows), probes, Options(probes=probes))


def test_controls_add_the_papers_ks_tests(suspect, save):
    rows = ledger(100)
    options = Options(base=URL, legitimate=str(save(stranger(rows), "legitimate.jsonl")))
    verdict = verify(save(rows), save(copier(rows), "thief.jsonl"), options)
    assert list(verdict.ks) == ["base", "legitimate"]
    assert all(ks.suspect_is_higher and ks.log10_p < -6 for ks in verdict.ks.values())


def test_a_folder_of_parts_is_one_ledger(save, tmp_path):
    rows = ledger(90, batch=False)
    answers = save(copier(rows[:40]) + stranger(rows[40:]), "answers.jsonl")
    for part in range(3):
        save(rows[part::3], f"parts/{2 - part}.jsonl")
    assert verify(tmp_path / "parts", answers) == verify(save(rows), answers)
    save([row("Why?", "a", "b")], "parts/0.jsonl")
    with pytest.raises(InputError, match=r"0\.jsonl, line 1: rows need times"):
        verify(tmp_path / "parts", answers)


def test_a_client_that_switches_the_proof_off_is_seen(save, capsys):
    rows = ledger(80, clients=("plain", "greedy"))
    for one in rows[1:61:2]:
        one.draws[1] = one.draws[0]
    main(["verify", f"--ledger={save(rows)}", f"--suspect={save(stranger(rows), 'a.jsonl')}"])
    shares = {
        line.split()[-1]: line.split()[-2] for line in capsys.readouterr().out.splitlines()[4:6]
    }
    assert shares == {"'plain'": "100%", "'greedy'": "25%"}


def test_one_odd_request_does_not_set_the_length_of_probes(suspect, save):
    rows = ledger(30)
    for one, length in zip(rows, [40] * 26 + ["long", None, -1, 1], strict=True):
        one.settings = {"max_new_tokens": length}
    verify(save(rows), URL)
    assert suspect.sampling.max_new_tokens == 40


def test_an_audit_with_nothing_to_probe_replays(suspect, save):
    history = [Turn("user", "Hello"), Turn("assistant", "Hi"), Turn("user", "Go on")]
    path = save([replace(one, messages=history) for one in ledger(30)])
    assert verify(path, verify(path, URL).answers_file).verdict == "untestable"


def test_saved_answers_are_never_overwritten(suspect, save):
    path = save(ledger(30))
    with pytest.raises(InputError, match="exists"):
        verify(path, URL, Options(save=path))
    assert suspect.asked == []


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on the PATH")
def test_the_evidence_page_in_a_browser(suspect, save, tmp_path, capsys):
    rows = ledger(200, clients=("<img src=x>", "fair"))
    suspect.learn(rows[::2])
    file = tmp_path / "evidence.html"
    assert main(["verify", f"--ledger={save(rows)}", f"--suspect={URL}", f"--report={file}"]) == 0
    printed = capsys.readouterr().out
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(file.as_uri())
        assert page.inner_text("h1") == "Verdict: imitation"
        assert page.locator("#accounts tbody th").all_inner_texts() == ["<img src=x>", "fair"]
        assert not any(draw.answer in page.content() for draw in rows[0].draws)
        main(shlex.split(page.inner_text("#command"))[1:])
    assert capsys.readouterr().out == printed
