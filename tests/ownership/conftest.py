from functools import cache
from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch

from modelshield.ownership.owner import mark
from modelshield.ownership.settings import Marking
from modelshield.ownership.testbeds.digits import Digits

QUESTIONS = Path(__file__).parents[2] / "config/questions.txt"


@pytest.fixture(scope="session")
def digits():
    return Digits(independent=4, stream="tests")


@pytest.fixture(scope="session")
def marked(digits):
    """The classifier with a mark, and its key. Tests copy it before they change it."""

    @cache
    def make(name):
        host = digits.original.copy()
        return host, mark(host, Marking(mark=name), np.random.default_rng(1), Random(1))

    return make


@pytest.fixture(scope="session")
def small_model(tmp_path_factory):
    """The folder of an untrained language model of a real architecture."""
    from tokenizers import ByteLevelBPETokenizer
    from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

    @cache
    def make(kind="gpt2", width=64, vocabulary=600, seed=0, dtype=torch.float32):
        folder = tmp_path_factory.mktemp(kind)
        pieces = ByteLevelBPETokenizer()
        pieces.train([str(QUESTIONS)], vocabulary, special_tokens=["<end>"], show_progress=False)
        pieces.save(str(folder / "tokenizer.json"))
        file = str(folder / "tokenizer.json")
        PreTrainedTokenizerFast(tokenizer_file=file, eos_token="<end>").save_pretrained(folder)
        sizes = {"hidden_size": width, "num_hidden_layers": 2, "num_attention_heads": 2}
        sizes |= {"intermediate_size": 160} if kind == "llama" else {}
        config = AutoConfig.for_model(
            kind, vocab_size=vocabulary, bos_token_id=0, eos_token_id=0, **sizes
        )
        torch.manual_seed(seed)
        AutoModelForCausalLM.from_config(config).to(dtype).save_pretrained(folder)
        return folder

    return make


@pytest.fixture
def questions():
    return QUESTIONS
