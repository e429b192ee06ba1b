"""What the profile and the paper's recipe would do, with no cluster. tests/cluster has one."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import workflows

from modelshield.plan import model_key
from modelshield.scaffold import init

PAPER = ["--profile", "slurm", "--configfile", "config/paper.yaml", "--dry-run"]


@pytest.fixture
def folder(tmp_path):
    init(tmp_path)
    return tmp_path


def snakemake(folder, *arguments, **options):
    return workflows.snakemake(folder, *arguments, HF_HUB_CACHE=str(folder / "empty"), **options)


def resources_of(output, rule, wildcard):
    job = rf"rule {rule}:\n(?:    .*\n)*?    wildcards: .*{wildcard}.*\n(?:    .*\n)*?"
    found = re.search(job + r"    resources: (.*)", output)[1]
    return dict(entry.split("=") for entry in found.split(", "))


def pretend_fetched(folder, model, parameters):
    """A model's record, and a sparse file with the header of that many parameters."""
    weights = folder / model
    weights.mkdir(parents=True)
    tensor = {"dtype": "U8", "shape": [parameters], "data_offsets": [0, parameters]}
    header = json.dumps({"weight": tensor}).encode()
    with (weights / "model.safetensors").open("wb") as file:
        file.write(len(header).to_bytes(8, "little") + header)
        file.truncate(file.tell() + parameters)
    record = folder / f"results/models/{model_key(model)}.json"
    record.parent.mkdir(parents=True, exist_ok=True)
    record.write_text(json.dumps({"name": model, "folder": str(weights), "revision": "0"}))


def test_the_papers_recipe_plans_its_jobs_with_no_data_model_or_image(folder):
    output = snakemake(folder, *PAPER, HF_HUB_OFFLINE="1")
    counts = workflows.job_counts(output)
    expected = {"build_image": 1, "query_victim": 40, "finetune": 120, "generate": 180}
    assert "sends 240,000 requests" in output
    assert counts.items() >= expected.items()


def test_the_papers_students_ask_for_what_their_size_and_method_need(folder):
    pretend_fetched(folder, "meta-llama/Llama-2-7b-hf", 6_738_415_616)
    pretend_fetched(folder, "mistralai/Mistral-7B-v0.1", 7_241_732_096)
    site = ["gpu_type=a100", "gpu_partition=gpu", "slurm_partition=cpu"]
    output = snakemake(folder, *PAPER, "--config", "repeats=1", "--default-resources", *site)
    llama = resources_of(output, "finetune", "student=llama-2-7b")
    assert (llama["gpu"], llama["gpu_model"], llama["slurm_partition"]) == ("2", "a100", "gpu")
    assert llama["mem_mb"] == "142769"
    assert resources_of(output, "finetune", "student=mistral-7b")["gpu"] == "1"
    assert resources_of(output, "generate", "student=llama-2-7b")["gpu"] == "1"


def test_without_the_profile_no_gpu_is_asked_for(folder):
    pretend_fetched(folder, "distilbert/distilgpt2", 81_912_576)
    output = snakemake(folder, "--dry-run", "--cores", "2")
    assert resources_of(output, "finetune", "student=distilgpt2")["gpu"] == "0"
    assert "build_image" not in output


def test_a_ready_image_is_not_built(folder):
    ready = ["--config", "container={image: ready.sif}"]
    assert "build_image" not in snakemake(folder, "--profile", "slurm", "--dry-run", *ready)


class GatedHub(BaseHTTPRequestHandler):
    """Like the Hub, it lists a gated model's files to anyone and refuses to send them."""

    def do_GET(self):
        listing = [{"type": "file", "path": "config.json", "size": 2, "oid": "b" * 40}]
        body = listing if "/tree/" in self.path else {"id": "some/gated", "sha": "a" * 40}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_HEAD(self):
        self.send_response(401)
        self.send_header("X-Error-Code", "GatedRepo")
        self.end_headers()


def test_a_gated_model_stops_the_run_before_any_model_step(folder):
    student = "students=[{name: gated, model: some/gated}]"
    with ThreadingHTTPServer(("127.0.0.1", 0), GatedHub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        arguments = ["--cores", "1", "--config", student, "victim={model: some/gated}"]
        url = f"http://127.0.0.1:{hub.server_port}"
        output = snakemake(folder, *arguments, status=1, HF_ENDPOINT=url)
        hub.shutdown()
    assert "some/gated is a gated model. Accept its licence" in output
    assert "rule query_victim" not in output
