"""Keys stay secret and stay put, and old ledgers and journals stay valid."""

import json
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from keyed_schemes import IN_LOGITS, QUESTIONS, VICTIM, armed, write
from workflows import job_counts, snakemake

from modelshield.cli import main
from modelshield.cost import Cost
from modelshield.errors import InputError
from modelshield.keyed.keys import make_key, read_key
from modelshield.marking import Marker, Victim
from modelshield.models.journaled import JournaledModel
from modelshield.records import jsonl
from modelshield.records.ledger import read_ledger
from modelshield.records.pairs import Pair
from modelshield.schemes import Passage, Scheme
from modelshield.schemes.green_list import GreenList
from modelshield.steps import fetch_model, query_victim
from modelshield.streams import digest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def protect(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("questions.txt").write_text("\n".join(QUESTIONS[:8]))

    def command(*options, victim=VICTIM):
        files = ["--questions", "questions.txt", "--ledger", "ledger.jsonl", "--victim", victim]
        return main(["protect", *files, *options]), "".join(capfd.readouterr())

    return command


def files_that_hold(key, folder):
    secret = key.read_bytes().strip()
    return [file for file in folder.rglob("*") if file.is_file() and secret in file.read_bytes()]


def test_a_key_is_private_random_and_made_once(tmp_path):
    path = tmp_path / "keys/one"
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(make_key, [path] * 8)) == 1
    first = read_key(path).id
    assert (make_key(path), read_key(path).id) == (False, first)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert list(path.parent.iterdir()) == [path]
    make_key(tmp_path / "two")
    assert read_key(tmp_path / "two").id != first


def test_a_damaged_key_is_refused_and_not_quoted(tmp_path):
    (tmp_path / "key").write_text("abc123" * 10)
    with pytest.raises(InputError, match="64 hexadecimal digits") as raised:
        read_key(tmp_path / "key")
    assert "abc123" not in str(raised.value)


def test_protect_makes_a_key_marks_with_it_and_shows_it_nowhere(protect, tmp_path, caplog):
    scheme = GreenList(bias=4)
    options = "--scheme", scheme.model_dump_json(), "--key", "key", "--max-new-tokens", "24"
    assert protect(*options, "--dry-run")[0] == 0
    assert not Path("key").exists()
    status, printed = protect(*options)
    rows, key = read_ledger(Path("ledger.jsonl")), read_key(Path("key"))
    detector = scheme.armed(key, tokenizer=VICTIM)
    assert (status, len(rows), rows[0].settings["key_id"]) == (0, 8, key.id)
    assert detector.detect([Passage(d.answer) for row in rows for d in row.draws]).log10_p < -10
    assert files_that_hold(tmp_path / "key", tmp_path) == [tmp_path / "key"]
    said = f"{printed} {caplog.text} {detector!r} {detector.kit} {detector.model_dump_json()}"
    assert Path("key").read_text().strip() not in said
    assert protect(*options)[0] == 0
    assert read_ledger(Path("ledger.jsonl")) == rows


@pytest.mark.parametrize(
    ("options", "victim", "message"),
    [
        ("--scheme christ --key key", "http://127.0.0.1:9/v1#m", "an API does not give"),
        ("--scheme ginsew --key key --temperature 0", VICTIM, "greedy decoding"),
        ("--scheme green-list", VICTIM, "give --key"),
        ("--scheme none --key key", VICTIM, "takes no key"),
        ("--scheme lexical --key ledger.jsonl", VICTIM, "different files"),
        ('--scheme {"name":"green-list","share":2} --key key', VICTIM, "--scheme: share"),
        ("--scheme {name} --key key", VICTIM, "not valid JSON"),
    ],
)
def test_protect_refuses_before_it_writes_anything(protect, options, victim, message):
    status, printed = protect(*options.split(), victim=victim)
    assert status == 2
    assert message in printed
    assert [file.name for file in Path().iterdir()] == ["questions.txt"]


def test_a_journal_serves_only_the_key_that_it_was_written_under(tmp_path):
    questions, model, cost = (tmp_path / name for name in ("questions", "model", "cost"))
    jsonl.write(questions, [Pair(question, None) for question in QUESTIONS[:3]])
    fetch_model.run(VICTIM, model)
    victim = Victim(model=VICTIM, max_new_tokens=6)

    def query(key):
        make_key(key)
        places = "s", tmp_path / "state", tmp_path / "ledger", model
        query_victim.run(questions, victim, GreenList(), *places, key=key, cost=cost)
        return [row.draws for row in read_ledger(places[2])], jsonl.read_one(cost, Cost)

    draws, paid = query(tmp_path / "one")
    assert paid.replies >= 6
    assert 6 <= paid.reply_tokens <= 6 * paid.replies < paid.prompt_tokens
    assert 0 < paid.marking_seconds < paid.seconds
    assert query(tmp_path / "two")[0] != draws
    assert query(tmp_path / "one") == (draws, paid)
    assert files_that_hold(tmp_path / "one", tmp_path) == [tmp_path / "one"]


def test_the_workflow_makes_a_key_for_each_ledger_and_keeps_a_given_one(tmp_path):
    config = {"schemes": [{"name": "cater"}, {"name": "christ"}], "attacks": []}
    (tmp_path / "config").symlink_to(ROOT / "config")
    (tmp_path / "own.json").write_text(
        json.dumps(config | {"datasets": [{"name": "d", "file": "config/questions.txt"}]})
    )
    common = "--snakefile", ROOT / "Snakefile", "--configfile", "own.json", "--cores", "1"
    given, made = (Path(f"results/keys/d/1/{name}.key") for name in ("cater", "christ"))
    make_key(tmp_path / given)
    before = read_key(tmp_path / given).id
    snakemake(tmp_path, *common, "--force", given, made)
    assert read_key(tmp_path / given).id == before != read_key(tmp_path / made).id
    for key in (tmp_path / given, tmp_path / made):
        assert files_that_hold(key, tmp_path) == [key]
    planned = snakemake(tmp_path, *common, "--dry-run", "results/ledgers/d/2/cater.jsonl")
    assert {"make_key": 1, "query_victim": 2}.items() <= job_counts(planned).items()


@pytest.mark.parametrize(
    ("name", "request_id", "seed", "entry"),
    [
        ("none", "ef13af00d912", 8032174100226336876, "141665e4a09f"),
        ("self-watermark", "0f0cf84619fb", 6874549125359696172, "ce4f97234110"),
    ],
)
def test_keyless_schemes_keep_their_released_ids_and_seeds(name, request_id, seed, entry):
    marker = Marker(Victim(model="m"), Scheme.model_validate({"name": name}), "acme")
    requests = marker.requests(["Why?"])
    prompt = marker.first_prompts(requests, "s")[0]
    kept = JournaledModel("m", None, "victim")._key(prompt, marker.victim.sampling.model_dump())
    assert (min(requests)[:12], prompt.seed, kept[:12]) == (request_id, seed, entry)


def test_a_key_gives_the_same_mark_on_every_machine_and_in_every_release():
    steps = [(np.arange(1000, 1064), np.full(64, 1 / 64))] * 8
    marks = {one.title: digest(write(armed(one), [1, 2], steps))[:8] for one in IN_LOGITS}
    released = {
        "christ": "fc74d859",
        "ginsew": "1a3e0cba",
        "green-list": "48c2fe13",
        "kuditipudi": "6ddf16ef",
        "its": "d0753ddf",
        "unigram": "721997cd",
    }
    assert {name: marks[name] for name in released} == released


def test_listing_the_schemes_loads_no_heavy_library():
    code = (
        "import sys; from modelshield.schemes import Scheme; Scheme.built_in();"
        "assert not {'torch', 'scipy', 'transformers', 'tokenizers'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
