"""The proxy with schemes that have a key."""

import pytest
from remote.stand_in import completion
from serve.servers import running_proxy

from modelshield.cli import main
from modelshield.keyed.keys import read_key
from modelshield.schemes import Passage
from modelshield.schemes.dawn import Dawn


def test_workers_mark_by_client_and_question(upstream, open_account, tmp_path):
    key = tmp_path / "dawn.key"
    upstream.answer = lambda request: completion(f"Reply {request['seed']} goes on", "length")
    options = ["--scheme", '{"name": "dawn", "share": 1}', "--key", key, "--workers", "2"]
    with running_proxy(upstream.url, tmp_path, *options) as proxy:
        account = open_account(proxy, "acme")
        choices = {q: account.ask(q).choices[0] for q in (f"Why {n}?" for n in range(6))}
        rows = account.rows
    served = [Passage(choice.message.content, q, "acme") for q, choice in choices.items()]
    assert 10 ** Dawn(share=1).armed(read_key(key)).detect(served).log10_p == pytest.approx(64**-6)
    assert {choice.finish_reason for choice in choices.values()} == {"length"}
    assert all(len({draw.answer.split(":")[0] for draw in row.draws}) == 1 for row in rows)
    assert {row.settings["key_id"] for row in rows} == {read_key(key).id}
    assert key.read_text().strip() not in "".join(f.read_text() for f in proxy.ledger.glob("*l"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--scheme green-list --key new.key", "green-list needs the victim's logits"),
        ("--scheme lexical", "give --key"),
        ("--scheme cater --key new.key", "give --sample"),
    ],
)
def test_a_scheme_that_lacks_something_is_refused_at_the_start(
    options, message, upstream, tmp_path, monkeypatch, capfd
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "modelshield.keys").touch(0o600)
    assert main(f"serve --victim {upstream.url} --ledger ledger --port 0 {options}".split()) == 2
    assert message in capfd.readouterr().err
    assert not upstream.requests
