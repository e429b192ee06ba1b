"""A victim and a suspect behind an API, in the workflow."""

import json

import yaml
from remote.stand_in import completion, stand_in
from workflows import snakemake

from modelshield.records.ledger import read_ledger
from modelshield.scaffold import init

KEY = "sk-the-victims-secret"
LEDGER = "results/ledgers/open/1/self-watermark.jsonl"
TEST = "results/tests/open/1/self-watermark/rival/external@0.json"


def test_a_cap_stops_the_run_and_a_rerun_pays_for_nothing_twice(server, tmp_path):
    init(tmp_path)

    def run(*arguments, status=0, **api):
        config = {
            "datasets": [{"name": "open", "file": "config/questions.txt", "limit": 40}],
            "victim": {"model": server.url},
            "suspects": [{"name": "rival", "model": rival.url}],
            "probe": {"answers": 1},
            "api": {"requests_per_minute": 1e6} | api,
        }
        (tmp_path / "api.yaml").write_text(yaml.safe_dump(config))
        arguments = [*arguments, "--cores", "2", "--configfile", "api.yaml"]
        return snakemake(tmp_path, *arguments, status=status, MODELSHIELD_VICTIM_KEY=KEY)

    with stand_in() as rival:
        assert "sends 160 requests to APIs, for at most 7,680 tokens" in run("--dry-run")
        run(LEDGER, "--retries", "2", status=1, max_requests=30)
        assert len(server.requests) == 30
        run(LEDGER)
        assert len(server.requests) == 80

        served = {row.question: row.reply.answer for row in read_ledger(tmp_path / LEDGER)}
        rival.answer = lambda request: completion(served[request["messages"][-1]["content"]])
        run(TEST, max_requests=1000)
    assert len(server.requests) == 120, "only the unmarked control was still to be asked"
    assert json.loads((tmp_path / TEST).read_text())["verdict"] == "imitation"
    assert KEY not in str([dict(headers) for headers in rival.headers])
    written = (file for file in tmp_path.rglob("*") if file.is_file())
    assert not [file for file in written if KEY.encode() in file.read_bytes()]
