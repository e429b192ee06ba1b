import pytest
import torch
from transformers import AutoModelForCausalLM

from modelshield.errors import InputError
from modelshield.models.chat import load_tokenizer, render
from modelshield.models.sampling.local import LocalModel

MODEL = "distilbert/distilgpt2"
REPLIES = [
    ("What is the capital of France?", "The capital of France is Paris."),
    ("What is the capital of France?", "Zebra quantum spoon"),
    ("Why?", "So."),
]


def test_likelihoods_equal_the_models_own_loss():
    plain, tokenizer = AutoModelForCausalLM.from_pretrained(MODEL), load_tokenizer(MODEL)
    expected = []
    for question, answer in REPLIES:
        prompt = tokenizer.encode(f"Human: {question}\n\nAssistant:")
        reply = tokenizer.encode(f" {answer}")
        labels = torch.tensor([[-100] * len(prompt) + reply])
        expected.append(-plain(torch.tensor([prompt + reply]), labels=labels).loss.item())
    assert LocalModel(MODEL, torch.float32).likelihoods(REPLIES) == pytest.approx(
        expected, abs=1e-3
    )


def test_a_template_that_refuses_a_system_message_is_explained():
    tokenizer = load_tokenizer(MODEL)
    tokenizer.chat_template = "{{ raise_exception('System role not supported') }}"
    with pytest.raises(InputError, match=r"System role not supported.*`none`"):
        render(tokenizer, [[{"role": "system", "content": "Be odd"}]], ask=True)
