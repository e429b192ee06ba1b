import pytest
from serve.servers import real_server, running_proxy

from modelshield.cli import main
from modelshield.records.ledger import read_ledger
from modelshield.words import present

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with real_server(tmp_path_factory.mktemp("server")) as running:
        yield running


def assert_usable(rows):
    for row in rows:
        assert len({draw.answer for draw in row.draws}) == 2
        for draw in row.draws:
            assert not any(leak in draw.answer.lower() for leak in ('{"answer', "watermark"))
            assert present(draw.words or [], draw.answer) == (draw.words or [])


def test_protect(url, tmp_path):
    questions, ledger = tmp_path / "questions.txt", tmp_path / "ledger.jsonl"
    questions.write_text("Describe a forest.\nWrite a story about a cat.\n")
    command = f"protect --questions {questions} --victim {url} --ledger {ledger}"
    assert main(f"{command} --max-new-tokens 40".split()) == 0
    assert len(read_ledger(ledger)) == 2
    assert_usable(read_ledger(ledger))
    assert not any(row.unmarked for row in read_ledger(ledger))


def test_serve(url, tmp_path):
    with running_proxy(url, tmp_path, "--max-new-tokens", "40") as proxy:
        client = proxy.client("acme")
        (model,) = client.models.list()
        messages = [{"role": "user", "content": "Describe a forest."}]
        first = client.chat.completions.create(model=model.id, messages=messages, seed=1)
        messages += [first.choices[0].message, {"role": "user", "content": "And a desert?"}]
        chunks = client.chat.completions.create(model=model.id, messages=messages, stream=True)
        second = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    rows = read_ledger(proxy.ledger)
    assert [(row.reply.answer, row.opens_conversation) for row in rows] == [
        (first.choices[0].message.content, True),
        (second, False),
    ]
    assert_usable(rows)
