"""The bettors' power against made-up students, beside the simple bettor's."""

from random import Random

import pytest
from builders import forgetful, ledger, row, stranger, text

from bench import sensitivity
from bench.simple_bettor import simple_log10_p
from modelshield.detection.verdict import judge
from modelshield.records import jsonl
from modelshield.records.pairs import Pair


def student(rows, learned, recall):
    """Some of its words come from the reply to this question, and more from any that it learned."""
    random = Random(1)
    replies = {one.question: one.reply.answer.split() for one in learned}
    corpus = [word for reply in replies.values() for word in reply]

    def word(question):
        if random.random() >= recall:
            return text(random, 1)
        return random.choice(replies.get(question, corpus) if random.random() < 0.1 else corpus)

    return [Pair(one.question, " ".join(word(one.question) for _ in range(40))) for one in rows]


@pytest.mark.parametrize("draws", [2, 4])
@pytest.mark.parametrize(
    ("every", "recall", "ratio"), [(1, 0.2, 1.4), (10, 0.5, 3)], ids=["faintly", "a tenth"]
)
def test_more_evidence_than_the_simple_bettor(draws, every, recall, ratio):
    rows = ledger(600, draws=draws)
    answers = student(rows, rows[::every], recall)
    assert judge(rows, answers).log10_p < min(-6, ratio * simple_log10_p(rows, answers))


def test_what_the_suspect_never_says_counts_against_a_draw():
    """The twin has more words that are in an answer, but far more that are in none."""
    random, rows = Random(0), []
    for n in range(100):
        draws = [f"a{n}", f"b{n} c{n} " + " ".join(f"x{n}y{k}" for k in range(10))]
        served = random.randrange(2)
        rows.append(row(f"q{n}", *(draws[::-1] if served else draws), served=served, times=(0, 1)))
    answers = [Pair(f"q{n}", f"c{99 - n} b{99 - n} a{99 - n}") for n in range(100)]
    assert judge(rows, answers).log10_p < -25


def test_the_benchmark_averages_the_weak_cases_for_each_number_of_draws(tmp_path, capsys):
    rows = ledger(60, draws=4)
    weak = ["none@1", "none+subset-0.1@3", "none+clean-finetune-1.0@3"]
    other = ["none@10", "none+subset-0.15@3", "legitimate@1", "none+jailbreak-1.0@1"]
    for name in weak + other:
        scheme = "none+jailbreak-1.0" if "jailbreak" in name else "none"
        answers = forgetful(rows, 0.2) if name in weak else stranger(rows)
        for path, content in [
            (f"ledgers/d/1/{scheme}.jsonl", rows),
            (f"answers/d/1/s/{name}.jsonl", answers),
            (f"tests/d/1/{scheme}/s/{name}.json", []),
        ]:
            jsonl.write(tmp_path / path, content)
    sensitivity.main(tmp_path)
    two, four = (line.split()[1::2] for line in capsys.readouterr().out.splitlines()[-2:])
    answers = forgetful(rows, 0.2)
    ratio = f"{judge(rows, answers).log10_p / simple_log10_p(rows, answers):.2f}"
    assert (two[:2], four[:2], four[4:]) == (["2", "3"], ["4", "3"], [ratio, ratio])
