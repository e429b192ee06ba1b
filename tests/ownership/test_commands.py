import hashlib
import json
import shutil
from random import Random

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM, AutoTokenizer, BitsAndBytesConfig

from modelshield.cli import main
from modelshield.ownership.key import write_key
from modelshield.ownership.owner import claim, mark
from modelshield.ownership.release import round_at_random
from modelshield.ownership.settings import Marking
from modelshield.ownership.stored import Stored

# An untrained model needs a higher rate than a real one.
QUICK = {"bits": 32, "steps": 16, "learning_rate": 2e-3}


@pytest.fixture
def run(capsys):
    def command(name, *flags, status=0, **options):
        given = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
        assert main([name, *flags, *given]) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in flags else out

    return command


@pytest.fixture(scope="module")
def owned(small_model, tmp_path_factory):
    """For a mark of each kind, a marked folder and its key file."""
    made = {}
    for name in ("uchida", "backdoor"):
        folder, host = tmp_path_factory.mktemp(name), Stored(str(small_model())).running()
        how = Marking(mark=name, **QUICK)
        write_key(folder / "key", mark(host, how, np.random.default_rng(0), Random(0)))
        host.network.save_pretrained(folder / "model")
        host.tokenizer.save_pretrained(folder / "model")
        made[name] = folder / "model", folder / "key"
    return made


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_an_owner_marks_a_model_and_claims_it(run, small_model, tmp_path):
    model, output, key = small_model("llama", dtype=torch.bfloat16), tmp_path / "m", tmp_path / "k"
    before = contents(model)
    receipt = run("mark", "--json", model=model, output=output, key=key, bits=64)
    assert contents(model) == before
    assert set(contents(output)) == set(before)
    assert key.stat().st_mode & 0o777 == 0o600
    assert receipt["key_sha256"] == hashlib.sha256(key.read_bytes()).hexdigest()
    assert AutoModelForCausalLM.from_pretrained(output).dtype == torch.bfloat16
    assert AutoTokenizer.from_pretrained(output).chat_template is None
    found = run("claim", "--json", key=key, suspect=output)
    assert (found["verdict"], found["log10_p"]) == ("stolen", receipt["claim"]["log10_p"])
    assert run("claim", key=key, suspect=model).startswith("Verdict: no evidence.")
    assert run("claim", "--json", key=key, suspect=output, alpha=1e-30)["verdict"] == "untestable"


@pytest.mark.parametrize("name", ["riga", "frontier-stitching", "certified"])
def test_the_other_marks_take_on_a_language_model(name, small_model):
    host = Stored(str(small_model())).running()
    key = mark(
        host, Marking(mark=name, **QUICK | {"bits": 64}), np.random.default_rng(0), Random(0)
    )
    assert claim(key, host).verdict == "stolen"


def test_saving_in_bf16_keeps_a_change_of_less_than_half_a_step():
    torch.manual_seed(0)
    weights = torch.tensor([1.5, 1.501, -1.501]).repeat(100_000, 1)
    rounded = round_at_random(weights, torch.bfloat16).float()
    assert rounded.mean(0).tolist() == pytest.approx([1.5, 1.501, -1.501], abs=5e-5)
    assert rounded[:, 0].unique().tolist() == [1.5]


def test_another_architecture_and_tokenizer(run, owned, small_model):
    other = small_model("llama", width=48, vocabulary=400)
    verdicts = {name: run("claim", key=key, suspect=other) for name, (_, key) in owned.items()}
    assert verdicts["uchida"].startswith("Verdict: untestable. No weight of the suspect")
    assert verdicts["backdoor"].startswith("Verdict: no evidence.")


def test_a_weight_mark_needs_neither_names_nor_a_head(run, owned, tmp_path):
    model, key = owned["uchida"]
    weights = load_file(model / "model.safetensors").values()
    renamed = {f"w{n}": w.T.contiguous().half() for n, w in enumerate(weights) if w.dim() == 2}
    save_file(renamed, tmp_path / "other.safetensors")
    assert run("claim", "--json", key=key, suspect=tmp_path)["verdict"] == "stolen"


def test_a_suspect_stored_in_four_bits_is_unpacked(run, owned, tmp_path):
    model, key = owned["uchida"]
    four_bits = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4")
    AutoModelForCausalLM.from_pretrained(model, quantization_config=four_bits).save_pretrained(
        tmp_path
    )
    AutoTokenizer.from_pretrained(model).save_pretrained(tmp_path)
    assert run("claim", "--json", key=key, suspect=tmp_path)["verdict"] == "stolen"


@pytest.mark.parametrize("way", ["alone", "decoy", "index", "config", "redirect", "adapter"])
def test_nothing_is_unpickled(way, run, owned, tmp_path, monkeypatch):
    model, key = owned["backdoor"]
    suspect = shutil.copytree(model, tmp_path / "suspect")
    weights = load_file(suspect / "model.safetensors")
    for name in ("pytorch_model.bin", "adapter_model.bin"):
        torch.save(weights, suspect / name)
    if way == "alone":
        (suspect / "model.safetensors").unlink()
    elif way not in ("config", "redirect"):
        (suspect / "model.safetensors").rename(suspect / "other.safetensors")
    file, entries = {
        "index": ("model.safetensors.index.json", {"weight_map": {"w": "pytorch_model.bin"}}),
        "config": ("config.json", {"transformers_weights": "adapter_model.bin"}),
        "redirect": ("config.json", {"configuration_files": ["config.4.0.0.json"]}),
        "adapter": ("adapter_config.json", {"base_model_name_or_path": str(model)}),
    }.get(way, ("notes.json", {}))
    redirected = {"model_type": "gpt2", "transformers_weights": "adapter_model.bin"}
    (suspect / "config.4.0.0.json").write_text(json.dumps(redirected))
    (suspect / file).write_text(json.dumps(entries))
    monkeypatch.setattr(torch, "load", lambda *_, **__: pytest.fail("unpickled"))
    assert "pickle" in run("claim", key=key, suspect=suspect, status=2)


def test_a_suspects_own_code_is_not_run(run, owned, tmp_path, monkeypatch):
    model, key = owned["backdoor"]
    suspect = shutil.copytree(model, tmp_path / "suspect")
    classes = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    (suspect / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    (suspect / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    monkeypatch.setattr("builtins.input", lambda *_: "y")
    assert "custom code" in run("claim", key=key, suspect=suspect, status=2)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"key": "old"}, "a key is never overwritten"),
        ({"output": "old"}, "Name a new folder"),
        ({"output": "model"}, "Name a new folder"),
        ({"output": "model/new"}, "inside the model's folder"),
        ({"key": "new/key"}, "would be stolen with the model"),
        ({"mark": "uchid"}, "--mark: there is no 'uchid'"),
        ({"bits": 8}, "--bits"),
        ({"bits": 1000}, "ask for fewer"),
        ({"mark": "backdoor", "steps": 1, "learning_rate": 1e-9}, "bits took"),
    ],
)
def test_a_refused_mark_writes_nothing(options, cause, run, small_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = shutil.copytree(small_model(), tmp_path / "model")
    (tmp_path / "old").write_text("kept")
    before = contents(model)
    given = {"model": "model", "output": "new", "key": "key"} | options
    assert cause in run("mark", status=2, **given)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "old"]
    assert (contents(model), (tmp_path / "old").read_text()) == (before, "kept")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda key: key[:-9], "is not a key"),
        (lambda key: key[:-1] + bytes([key[-1] ^ 1]), "is damaged"),
        (lambda key: key.replace(b'"version":"1"', b'"version":"2"'), "a later release"),
        (lambda key: key.replace(b"modelshield-key", b"something-else!"), "is not a key"),
    ],
)
def test_a_bad_key_is_named(damage, cause, run, owned, tmp_path):
    model, key = owned["uchida"]
    (tmp_path / "key").write_bytes(damage(key.read_bytes()))
    assert cause in run("claim", key=tmp_path / "key", suspect=model, status=2)


def test_a_key_of_version_1_still_opens(run, tmp_path):
    """Written here from the format's description, not by the code that writes keys today."""
    coins = torch.tensor([1, 0, 0, 1] * 16)
    tensors = {
        "coins": coins,
        "profiles": torch.zeros(64, 5),
        "projection": torch.eye(64),
        "scale": torch.tensor(1.0),
        "shape": torch.tensor([3, 64]),
    }
    described = b"".join(
        f"{name}{list(tensor.shape)}".encode() + tensor.numpy().tobytes()
        for name, tensor in tensors.items()
    )
    about = {"format": "modelshield-key", "version": "1", "mark": "uchida", "task": "language"}
    save_file(
        tensors, tmp_path / "key", about | {"checksum": hashlib.sha256(described).hexdigest()}
    )
    save_file({"layer": (coins - 0.5).repeat(3, 1)}, tmp_path / "model.safetensors")
    found = run("claim", "--json", key=tmp_path / "key", suspect=tmp_path)
    assert (found["verdict"], found["agreeing"]) == ("stolen", 64)
