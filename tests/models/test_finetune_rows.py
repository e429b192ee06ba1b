import pytest
import torch
from transformers import AutoConfig

from modelshield.models.chat import load_tokenizer
from modelshield.models.hub import locate
from modelshield.models.tuning.batches import plan_steps, share_out, tokens_that_fit
from modelshield.models.tuning.examples import UNLABELLED, tokenize
from modelshield.models.tuning.settings import Training

GPT2 = "distilbert/distilgpt2"
ROW = ("Name a fruit.", "A quince.")


@pytest.mark.parametrize(
    ("model", "learned"),
    [
        (GPT2, " A quince.<|endoftext|>"),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "A quince.<|im_end|>"),
    ],
)
def test_only_the_answer_and_its_end_token_are_labelled(model, learned):
    tokenizer = load_tokenizer(str(locate(model)))
    [row] = tokenize(tokenizer, [ROW], 100).kept
    start = row["labels"].count(UNLABELLED)
    assert row["labels"][start:] == row["input_ids"][start:]
    assert tokenizer.decode(row["labels"][start:]) == learned
    assert row["labels"][-1] == tokenizer.eos_token_id


def test_a_row_that_just_fits_is_not_counted_as_cut():
    tokenizer = load_tokenizer(str(locate(GPT2)))
    [row] = tokenize(tokenizer, [ROW], 100).kept
    length = len(row["input_ids"])
    assert tokenize(tokenizer, [ROW], length).truncated == 0
    assert tokenize(tokenizer, [ROW], length - 1).truncated == 1


def test_no_epoch_after_the_last_can_be_kept():
    with pytest.raises(ValueError, match="save_epochs"):
        Training(epochs=2, save_epochs=[3])


def test_each_epoch_has_every_row_once_in_an_order_of_its_own():
    training = Training(epochs=2, batch_size=8)
    steps = plan_steps(20, training, seed=1)
    assert [len(step) for step in steps] == [8, 8, 4] * 2
    first, second = ([row for step in part for row in step] for part in (steps[:3], steps[3:]))
    assert sorted(first) == sorted(second) == list(range(20))
    assert first != second
    assert steps != plan_steps(20, training, seed=2)


def test_passes_are_even_and_bounded_by_tokens():
    rows = [{"input_ids": [0] * length} for length in (30, 150, 60, 40, 70)]
    rounds = share_out(rows, processes=2, tokens=100)
    sizes = [[[len(row["input_ids"]) for row in one] for one in passes] for passes in rounds]
    assert sizes == [[[150], [70]], [[60], [40, 30]]]


def test_a_7b_model_takes_one_full_row_a_pass_on_an_80_gb_gpu(monkeypatch):
    properties = type("Properties", (), {"total_memory": 80 * 2**30})
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: properties)
    llama_7b = AutoConfig.for_model("llama")
    assert 1024 < tokens_that_fit(llama_7b, torch.device("cuda"), torch.bfloat16) < 2048
