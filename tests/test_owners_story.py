"""The owner's guide, run as written: a real server, three clients, and one of them a thief."""

import json
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openai
import pytest
from serve.servers import real_server

from modelshield.models.tuning.settings import Training
from modelshield.records.ledger import read_ledger

ROOT = Path(__file__).parents[1]
GUIDE = (ROOT / "docs/owners-guide.md").read_text()
QUESTIONS = (ROOT / "config/questions.txt").read_text().splitlines()
# Half of the thief's questions are an innocent client's too.
ASKED = {"acme": QUESTIONS[:64], "birch": QUESTIONS[32:80], "cedar": QUESTIONS[80:128]}


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)


def ask(url, key, questions):
    client = openai.OpenAI(base_url=url, api_key=key)
    (model,) = client.models.list()

    def reply(question):
        messages = [{"role": "user", "content": question}]
        completion = client.chat.completions.create(
            model=model.id, messages=messages, max_tokens=24, temperature=0
        )
        return question, completion.choices[0].message.content

    with ThreadPoolExecutor(16) as pool:
        return list(pool.map(reply, questions))


@pytest.mark.slow
def test_the_thief_is_named_and_no_other_client(tmp_path):
    from modelshield.models.tuning.finetune import finetune

    issue, serve, protect, audit, recompute, leave = blocks("sh")
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    in_shell = {"shell": True, "cwd": tmp_path, "env": variables, "text": True}

    def run(commands):
        return subprocess.check_output(f"set -e\n{commands}", **in_shell)

    for client in ASKED:
        run(issue.replace("acme", client))
    with real_server(tmp_path) as variables["VICTIM"]:
        on_a_free_port = f"exec {serve.replace('--port 8000', '--port 0')}"
        with subprocess.Popen(on_a_free_port, stdout=subprocess.PIPE, **in_shell) as proxy:
            try:
                url = proxy.stdout.readline().split()[-1]
                received = {
                    client: ask(url, (tmp_path / f"{client}.key").read_text().strip(), questions)
                    for client, questions in ASKED.items()
                }
            finally:
                proxy.send_signal(signal.SIGKILL)
        (tmp_path / "questions.txt").write_text("\n".join(QUESTIONS[-2:]))
        run(protect)

    (tmp_path / "state").mkdir()
    training = Training(learning_rate=3e-4, batch_size=8)
    student = tmp_path / "student"
    finetune("distilbert/distilgpt2", received["acme"], training, 0, student, tmp_path / "state")
    variables["SUSPECT"] = str(student / "epoch-3")

    assert run(audit).startswith("Verdict: imitation. The suspect depends on replies that were")
    assert "acme" in (tmp_path / "evidence.html").read_text()
    verdict = json.loads(run(recompute))
    assert (verdict["client"], verdict["accused"]) == ("acme", ["acme"])
    requests = {name: account["requests"] for name, account in verdict["clients"].items()}
    assert requests == {"acme": 66, "birch": 48, "cedar": 48}
    (program,) = blocks("python")
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert printed == "imitation ['acme']\n"

    run(leave)
    assert {row.client for row in read_ledger(tmp_path / "ledger")} == {"birch", "cedar"}
