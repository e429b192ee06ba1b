import json
import subprocess
import sys

import pytest
from builders import copier, ledger, stranger

from modelshield.cli import main
from modelshield.records import jsonl
from modelshield.records.ledger import read_ledger
from modelshield.words import present

VICTIM = "HuggingFaceTB/SmolLM2-135M-Instruct"
ROWS = ledger(60)


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    jsonl.write(tmp_path / "ledger.jsonl", ROWS)
    jsonl.write(tmp_path / "thief.jsonl", copier(ROWS))
    jsonl.write(tmp_path / "innocent.jsonl", stranger(ROWS))
    jsonl.write(tmp_path / "unrelated.jsonl", copier(ledger(5, seed=1)))

    def command(line):
        return main(line.split()), *capfd.readouterr()

    return command


def test_verify_prints_one_object(run):
    status, out, _ = run("verify --ledger ledger.jsonl --suspect thief.jsonl --json")
    verdict = json.loads(out)
    assert (status, verdict["verdict"], verdict["client"]) == (0, "imitation", "acme")
    assert (verdict["rows"], verdict["log10_p"] < -15) == (60, True)
    assert verdict["paper"]["asws"] == verdict["paper"]["ws"] == pytest.approx(0.15, abs=0.01)
    assert verdict["paper"]["rapid_p"] < 0.05


@pytest.mark.parametrize(
    ("suspect", "start"), [("thief", "Verdict: imitation."), ("innocent", "Verdict: no evidence.")]
)
def test_verify_in_plain_words(run, suspect, start):
    status, out, _ = run(f"verify --ledger ledger.jsonl --suspect {suspect}.jsonl")
    assert (status, out[: len(start)]) == (0, start)


def test_an_alpaca_file_gives_the_same_verdict(run, tmp_path):
    rows = [{"instruction": pair.question, "output": pair.answer} for pair in copier(ROWS)]
    (tmp_path / "alpaca.json").write_text(json.dumps(rows[::-1], indent=2))
    verify = "verify --ledger ledger.jsonl --json --suspect "
    assert run(verify + "alpaca.json") == run(verify + "thief.jsonl")


def test_a_tokenizer_changes_the_papers_score(run):
    verify = "verify --ledger ledger.jsonl --json --suspect thief.jsonl"
    in_words, in_tokens = (
        json.loads(run(verify + option)[1]) for option in ("", " --tokenizer distilbert/distilgpt2")
    )
    assert in_words["paper"]["asws"] != in_tokens["paper"]["asws"] == pytest.approx(0.15, abs=0.03)
    assert in_words["log10_p"] == in_tokens["log10_p"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("verify --ledger missing.jsonl --suspect thief.jsonl", "missing.jsonl: No such file"),
        ("verify --ledger ledger.jsonl --suspect missing.json", "missing.json"),
        ("verify --ledger thief.jsonl --suspect thief.jsonl", "thief.jsonl, line 1: "),
        ("verify --ledger ledger.jsonl --suspect unrelated.jsonl", "none of its questions"),
        ("verify --ledger ledger.jsonl --suspect thief.jsonl --client acne", "it has 'acme'"),
        ("verify --ledger ledger.jsonl --suspect thief.jsonl --alpha 2", "--alpha: "),
        ("verify --ledger ledger.jsonl --suspect thief.jsonl --threshold -1", "--threshold: "),
        ("protect --questions missing.txt --victim m --ledger new", "missing.txt"),
        ("protect --questions thief.jsonl --victim m --ledger new --top-k -1", "--top-k: "),
        ("protect --questions thief.jsonl --victim m --ledger new --scheme x", "no scheme named"),
        ("protect --questions thief.jsonl --victim m --ledger new --output new", "different files"),
    ],
)
def test_bad_input_gets_one_message(run, line, message):
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_a_verdict_on_a_file_loads_no_torch(run):
    program = (
        "import sys; from modelshield.cli import main;"
        "sys.exit(main('verify --ledger ledger.jsonl --suspect thief.jsonl'.split())"
        " or 'torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_protect_and_verify_with_a_real_model(run, tmp_path):
    (tmp_path / "q.txt").write_text("Describe a forest.\nWhy do cats purr?\n")
    status, out, _ = run(
        f"protect --questions q.txt --victim {VICTIM} --ledger new.jsonl --max-new-tokens 12"
    )
    rows = read_ledger(tmp_path / "new.jsonl")
    assert status == 0
    assert [json.loads(line) for line in out.splitlines()] == [
        {"question": row.question, "answer": row.reply.answer} for row in rows
    ]
    assert all(d.words and present(d.words, d.answer) == d.words for r in rows for d in r.draws)
    verdict = json.loads(run(f"verify --ledger new.jsonl --suspect {VICTIM} --json")[1])
    assert (verdict["verdict"], verdict["rows"]) == ("untestable", 2)


def test_help_loads_no_library():
    code = "import sys, modelshield.cli; assert not {'pydantic', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
