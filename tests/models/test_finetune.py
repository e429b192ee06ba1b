import multiprocessing
import os
import shutil
import signal
from pathlib import Path

import pytest
import torch
import torch.distributed.checkpoint as dcp
from datasets import Dataset
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModelForCausalLM, TrainerCallback
from trl import SFTConfig, SFTTrainer

from modelshield.errors import InputError
from modelshield.models.chat import load_tokenizer
from modelshield.models.hub import locate
from modelshield.models.loading import load
from modelshield.models.tuning import student, trainer
from modelshield.models.tuning.examples import tokenize
from modelshield.models.tuning.finetune import finetune
from modelshield.models.tuning.settings import Training, last_epoch

GPT2 = "distilbert/distilgpt2"
ROWS = [
    ("Why is the sky blue?", "Air scatters blue light more than red."),
    ("Name a fruit.", "A quince."),
    ("What do bees make, and where do they keep it?", "Honey, which they keep in combs of wax."),
    ("Is ice cold?", "Yes."),
    ("Who lives in a hive?", "One queen and many workers."),
]
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 4}
GROUPED = {"num_key_value_heads": 2, "intermediate_size": 32}
ARCHITECTURES = {
    "gpt2": {"n_positions": 64},
    "gpt_neox": {"intermediate_size": 32},
    "llama": GROUPED,
    "mistral": GROUPED | {"sliding_window": 5},
    "qwen2": GROUPED,
    "qwen3": GROUPED | {"head_dim": 4},
    "granite": GROUPED | {"logits_scaling": 4.0},  # Not one that packs.
}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Gives the folder of a tiny model with random weights, and a vocabulary to match."""
    root = tmp_path_factory.mktemp("tiny")
    tokenizer = load_tokenizer(str(locate(GPT2)))
    small = tokenizer.train_new_from_iterator([text for row in ROWS for text in row], 300)

    def make(architecture):
        folder = root / architecture
        if not folder.exists():
            config = AutoConfig.for_model(
                architecture,
                vocab_size=len(small) + 4,
                bos_token_id=0,
                eos_token_id=0,
                initializer_range=0.2,
                **SIZES | ARCHITECTURES[architecture],
            )
            torch.manual_seed(0)
            AutoModelForCausalLM.from_config(config).save_pretrained(folder)
            small.save_pretrained(folder)
        return folder

    return make


@pytest.fixture
def fp32(monkeypatch):
    monkeypatch.setattr(student, "fast_dtype", lambda device: torch.float32)


def train(model, folder, rows=ROWS, processes=1, seed=7, **settings):
    training = Training(**{"epochs": 1, "batch_size": 2} | settings)
    return finetune(str(model), rows, training, seed, folder / "out", folder / "state", processes)


def saved_weights(folder, epoch):
    [file] = (folder / "out" / f"epoch-{epoch}").glob("*.safetensors")
    return load_file(file)


@pytest.mark.parametrize("method", ["full", "lora"])
def test_a_finished_student_can_be_trained_further(tiny, tmp_path, method):
    settings = {"method": method, "learning_rate": 1e-2, "epochs": 2, "save_epochs": [1]}
    first = train(tiny("llama"), tmp_path / "first", **settings)
    second = train(last_epoch(tmp_path / "first/out"), tmp_path / "second", **settings)
    assert second.loss_after < second.loss_before == first.loss_after < first.loss_before
    shutil.rmtree(tmp_path / "first")
    assert load(str(tmp_path / "second/out/epoch-2"), torch.float32)


class Gradients(TrainerCallback):
    def on_pre_optimizer_step(self, *_, model, **__):
        self.seen = {name: weight.grad.clone() for name, weight in model.named_parameters()}


class Plain(SFTTrainer):
    def _send_telemetry(self):
        pass


def outcome(sft):
    sft.add_callback(gradients := Gradients())
    return sft.train().training_loss, gradients.seen, sft.model.state_dict()


def plain_outcome(model, folder, training):
    """SFTTrainer on the rows as text, so that it also tokenizes and labels them in its own way."""
    chats = [
        {
            "prompt": [{"role": "user", "content": question}],
            "completion": [{"role": "assistant", "content": answer}],
        }
        for question, answer in ROWS
    ]
    config = SFTConfig(
        folder,
        use_cpu=not torch.cuda.is_available(),
        bf16=False,
        per_device_train_batch_size=training.batch_size,
        num_train_epochs=training.epochs,
        learning_rate=training.learning_rate,
        warmup_steps=training.warmup_steps,
        save_strategy="no",
    )
    network = AutoModelForCausalLM.from_pretrained(model)
    student._remove_dropout(network)
    tokenizer = load_tokenizer(str(model))
    return outcome(Plain(network, config, None, Dataset.from_list(chats), None, tokenizer))


def packed_trainer(model, folder, training):
    tokenizer = load_tokenizer(str(model))
    examples = tokenize(tokenizer, ROWS, training.max_length).kept
    job = trainer.Job(model, tokenizer, examples, training, 0, folder)
    return trainer.PackedTrainer(job)


@pytest.mark.usefixtures("fp32")
@pytest.mark.parametrize(
    ("architecture", "pass_tokens"),
    # 100 tokens cut the step into passes. 20 are less than a row, so activations are recomputed.
    [*((name, 1000) for name in ARCHITECTURES), ("gpt2", 100), ("gpt2", 20), ("llama", 20)],
)
def test_loss_gradients_and_weights_equal_the_plain_trainers(
    architecture, pass_tokens, tiny, tmp_path, monkeypatch
):
    monkeypatch.setattr(trainer, "tokens_that_fit", lambda *_: pass_tokens)
    training = Training(epochs=4, batch_size=len(ROWS), warmup_steps=2, learning_rate=1e-3)
    loss, gradients, weights = outcome(packed_trainer(tiny(architecture), tmp_path, training))
    plain_loss, plain_gradients, plain_weights = plain_outcome(
        tiny(architecture), tmp_path, training
    )
    assert loss == pytest.approx(plain_loss, rel=1e-5)
    torch.testing.assert_close(gradients, plain_gradients, rtol=1e-3, atol=1e-6)
    # The bias of attention's keys has no true gradient, and Adam magnifies the rounding left in it.
    for name in (name for name in weights if not name.endswith(".bias")):
        torch.testing.assert_close(weights[name], plain_weights[name], rtol=0, atol=5e-5)


@pytest.mark.parametrize("architecture", ["gpt2", "llama"])
def test_bf16_keeps_gradients_close_and_small_updates_whole(
    architecture, tiny, tmp_path, monkeypatch
):
    monkeypatch.setattr(student, "fast_dtype", lambda device: torch.bfloat16)
    model = tiny(architecture)
    training = Training(epochs=1, batch_size=len(ROWS), learning_rate=1e-5)
    loss, gradients, _ = outcome(packed_trainer(model, tmp_path, training))
    plain_loss, plain_gradients, _ = plain_outcome(model, tmp_path, training)
    assert loss == pytest.approx(plain_loss, rel=2e-3)
    for name, plain in plain_gradients.items():
        assert (gradients[name] - plain).norm() < 0.05 * plain.norm()

    before = load_file(model / "model.safetensors")
    after = load_file(tmp_path / "epoch-1/model.safetensors")
    for name in (name for name in before if ".mlp." in name):
        assert (after[name] - before[name]).abs().median() == pytest.approx(1e-5, rel=0.02)


def test_rows_beyond_the_models_context_are_counted_and_logged(tiny, tmp_path, caplog):
    rows = [ROWS[3], ("Why?", "word " * 80), ("Who?", "name " * 80), ("why " * 80, "So.")]
    record = train(tiny("gpt2"), tmp_path, rows)
    assert (record.rows, record.rows_truncated, record.rows_lost, record.steps) == (4, 2, 1, 2)
    assert "limit of 64 tokens cut the answers of 2 and left none of 1 more" in caplog.text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rows": []}, "no rows"),
        ({"max_length": 8}, "all 5 questions fill the limit of 8"),
        ({"learning_rate": 1e-30}, "unchanged"),
        ({"learning_rate": 1e-30, "method": "lora"}, "unchanged"),
        ({"batch_size": 5, "warmup_steps": 10}, "unchanged"),
        ({"learning_rate": 1e30}, "loss became nan at step 2"),
    ],
)
def test_a_training_that_teaches_nothing_fails(settings, message, tiny, tmp_path):
    with pytest.raises(InputError, match=message):
        train(tiny("gpt2"), tmp_path, **settings)
    assert not (tmp_path / "out").exists()


@pytest.mark.filterwarnings("ignore:Found missing adapter keys")
def test_an_adapter_that_was_saved_empty_fails(tiny, tmp_path, monkeypatch):
    save = student.Student.save

    def save_empty(self, folder, tokenizer):
        save(self, folder, tokenizer)
        save_file({}, folder / "adapter_model.safetensors")

    monkeypatch.setattr(student.Student, "save", save_empty)
    with pytest.raises(InputError, match="unchanged"):
        train(tiny("llama"), tmp_path, method="lora", learning_rate=1e-2)


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(InputError, match=f"{tmp_path} is not a whole model"):
        train(tmp_path, tmp_path)


def test_a_job_that_cannot_see_its_gpu_fails_before_anything_else(tmp_path, monkeypatch):
    monkeypatch.setenv("MODELSHIELD_GPUS", "1")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="given a GPU"):
        train(tmp_path, tmp_path)


def test_kept_epochs_are_whole_models_that_learned_more_each(tiny, tmp_path):
    record = train(tiny("llama"), tmp_path, epochs=3, save_epochs=[1], learning_rate=1e-2)
    assert record.steps == 9
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["epoch-1", "epoch-3"]
    losses = []
    for folder in (tiny("llama"), tmp_path / "out/epoch-1", tmp_path / "out/epoch-3"):
        model, tokenizer = load(str(folder), torch.float32)
        [row] = tokenize(tokenizer, ROWS[:1], 100).kept
        losses.append(model(**{name: torch.tensor([ids]) for name, ids in row.items()}).loss)
        assert model.config.use_cache
    assert losses[0] > losses[1] > losses[2]


@pytest.mark.parametrize(("method", "processes"), [("lora", 1), ("qlora", 1), ("full", 2)])
def test_a_real_model_learns(method, processes, tmp_path):
    rate = 1e-4 if method == "full" else 1e-3
    record = train(GPT2, tmp_path, ROWS[:2], processes, method=method, epochs=2, learning_rate=rate)
    assert record.loss_after < record.loss_before - 0.2
    # Four linear layers in each of six blocks, with two matrices each; or every weight, once.
    assert len(saved_weights(tmp_path, 2)) == (76 if method == "full" else 48)
    assert "Assistant:" in (tmp_path / "out/epoch-2/chat_template.jinja").read_text()


@pytest.mark.parametrize("architecture", ["gpt2", "llama"])
def test_qlora_has_a_4_bit_base_and_an_fp32_adapter(architecture, tiny, tmp_path):
    sft = packed_trainer(tiny(architecture), tmp_path, Training(method="qlora"))
    bases = [layer.base_layer for layer in sft.model.modules() if hasattr(layer, "base_layer")]
    assert {base.weight.quant_type for base in bases} == {"nf4"}
    assert {weight.dtype for weight in sft.student.trained_weights.values()} == {torch.float32}


class PreemptedError(Exception):
    pass


def interrupt_at(step, monkeypatch):
    def stop(self, *_, **__):
        if self.trainer.step == step:
            raise PreemptedError

    monkeypatch.setattr(trainer._Keeper, "on_step_begin", stop)


def test_two_processes_resume_one_and_reach_its_result(tiny, tmp_path, monkeypatch):
    # The last step of each epoch has one row, so one process has none.
    settings = {"method": "lora", "epochs": 2, "learning_rate": 1e-3, "lora": {"dropout": 0}}
    settings["checkpoint_seconds"] = 1e-9
    model = tiny("llama")
    train(model, tmp_path / "one", **settings)
    interrupt_at(1, monkeypatch)
    with pytest.raises(PreemptedError):
        train(model, tmp_path / "two", **settings)
    record = train(model, tmp_path / "two", processes=2, **settings)

    assert (record.resumed_from_step, record.processes) == (1, 2)
    one, two = saved_weights(tmp_path / "one", 2), saved_weights(tmp_path / "two", 2)
    assert one.keys() == two.keys()
    for name in (name for name in one if "lora_B" in name):  # These start at zero.
        assert (one[name] - two[name]).norm() < 0.05 * one[name].norm()


def train_until_killed(model, folder, settings, moment, calls, signal_number):
    """Runs in a process of its own, which is signalled in place of the last of `calls` calls."""
    owner, name = {
        "step": (trainer.PackedTrainer, "compute_loss"),
        "checkpoint": (dcp.FileSystemWriter, "finish"),
        "epoch": (Path, "replace"),
        "output": (os, "link"),
    }[moment]
    original, left = getattr(owner, name), iter(range(calls - 1))

    def fatal(*args, **kwargs):
        if next(left, None) is None:
            os.kill(os.getpid(), signal_number)
        return original(*args, **kwargs)

    setattr(owner, name, fatal)
    train(model, folder, **settings)


def test_a_job_killed_again_and_again_ends_with_the_same_weights(tiny, tmp_path, caplog):
    settings = {"epochs": 3, "save_epochs": [2], "dropout": True}
    settings |= {"warmup_steps": 3, "learning_rate": 1e-2, "checkpoint_seconds": 1e-9}
    model, killed = tiny("gpt2"), tmp_path / "killed"
    train(model, tmp_path / "whole", **settings)

    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["modelshield.models.tuning.finetune", "peft.tuners.lora.bnb"])
    for moment, calls, signal_number, checkpoints in [
        ("step", 3, signal.SIGTERM, [2]),
        ("checkpoint", 2, signal.SIGKILL, [3, 4]),  # The second is not whole.
        ("epoch", 1, signal.SIGKILL, [5]),
        ("output", 3, signal.SIGKILL, [8]),
    ]:
        arguments = (model, killed, settings, moment, calls, signal_number)
        job = context.Process(target=train_until_killed, args=arguments)
        job.start()
        job.join()
        assert job.exitcode == -signal_number
        left = sorted(path.name for path in killed.glob("state/checkpoint-*"))
        assert left == [f"checkpoint-{step}" for step in checkpoints]
        assert not (killed / "out").exists()

    assert train(model, killed, **settings).resumed_from_step == 9
    assert "resuming from step 9" in caplog.text
    assert not list(killed.glob("state/.*"))
    for epoch in (2, 3):
        expected = saved_weights(tmp_path / "whole", epoch)
        torch.testing.assert_close(saved_weights(killed, epoch), expected, rtol=0, atol=0)
