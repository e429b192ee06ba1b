"""Other libraries' watermarks, with our settings. They are installed apart, in build/peers."""

import contextlib
import io
import json
import subprocess
import sys
import types
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from transformers import (
    PreTrainedModel,
    PreTrainedTokenizerBase,
    WatermarkDetector,
    WatermarkingConfig,
)

from modelshield.models.interface import Sampling
from modelshield.schemes.green_list import GreenList
from modelshield.schemes.kuditipudi import Kuditipudi

FOLDER = Path("build/peers").absolute()
# Their own requirements would downgrade ours, and the code timed here needs none of them.
PACKAGES = ["textseal==0.0.5", "markllm==0.1.5", "cython==3.1.4"]
GREEN, KEY_LENGTH, SAMPLING = GreenList(), Kuditipudi().key_length, Sampling()

# From the tokens so far and the logits that follow them, both with a row a reply.
Choose = Callable[[Tensor, Tensor], object]


@dataclass(frozen=True)
class Peer:
    name: str
    # Its step with the mark, and the same step without. Both are None if it only detects.
    marked: Choose | None
    plain: Choose | None
    detect: Callable[[str], object]
    # How many texts are enough to time it on.
    texts: int = 32


def install() -> None:
    if not (done := FOLDER / "-".join(PACKAGES)).exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--upgrade"]
        subprocess.run([*pip, "--target", FOLDER, *PACKAGES], check=True)
        done.touch()
    sys.path.append(str(FOLDER))
    # These packages' `__init__` files import whole applications.
    for name in ("textseal", "textseal.posthoc"):
        sys.modules[name] = types.ModuleType(name)
        sys.modules[name].__path__ = [str(FOLDER.joinpath(*name.split(".")))]
    import numpy
    import pyximport

    # MarkLLM ships its edit distance compiled for Python 3.9 only.
    includes = {"include_dirs": numpy.get_include()}
    pyximport.install(build_dir=str(FOLDER / "compiled"), setup_args=includes, language_level=3)


def peers(network: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> dict[str, list[Peer]]:
    """By the title of our scheme."""
    markllm = partial(_markllm, network, tokenizer)
    return {
        "green-list": [
            _transformers(network, tokenizer),
            _kgw(markllm),
            *_textseal(network, tokenizer),
        ],
        "kuditipudi": [_exp_edit(markllm)],
        "kuditipudi-its": [_its_edit(markllm, network.config.vocab_size)],
    }


def _nothing(tokens: Tensor, logits: Tensor) -> None:
    """A logits processor is added to a step, so all of its time is overhead."""


def _transformers(network: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> Peer:
    config = WatermarkingConfig(GREEN.share, GREEN.bias, context_width=GREEN.context)
    detector = WatermarkDetector(network.config, "cpu", config, ignore_repeated_ngrams=True)

    def detect(text: str) -> object:
        return detector(torch.tensor([tokenizer.encode(text)]), return_dict=True)

    return Peer("transformers", detector.processor, _nothing, detect)


def _textseal(network: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> list[Peer]:
    from textseal.common.watermark.core import WatermarkConfig, score_tokens
    from textseal.posthoc.detector import GreenlistDetector
    from textseal.posthoc.generator import GreenlistGenerator, WmGenerator

    config = WatermarkConfig(
        watermark_type="greenlist",
        method="binary",
        ngram=GREEN.context,
        gamma=GREEN.share,
        delta=GREEN.bias,
    )
    detector = GreenlistDetector(tokenizer, config)

    def step(kind: type) -> Choose:
        generator = kind(network, tokenizer, config)
        return lambda tokens, logits: generator.sample_next(
            logits, tokens[:, -GREEN.context :], SAMPLING.temperature
        )

    def detect(text: str) -> object:
        return detector.get_pvalues(detector.get_scores_by_t([text], "v2", seen_windows=set()))

    def detect_at_once(text: str) -> object:
        green, _ = score_tokens(tokenizer.encode(text), config)[:2]
        return detector.get_pvalue(sum(green), len(green), eps=1e-200)

    return [
        Peer("textseal", step(GreenlistGenerator), step(WmGenerator), detect, texts=128),
        Peer("textseal, `score_tokens`", None, None, detect_at_once, texts=512),
    ]


def _markllm(
    network: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, kind: type, **settings: object
) -> object:
    from markllm.utils.transformers_config import TransformersConfig

    shipped = json.loads((FOLDER / f"markllm/config/{kind.__name__}.json").read_text())
    file = FOLDER / f"{kind.__name__}.json"
    file.write_text(json.dumps(shipped | settings))
    return kind(str(file), TransformersConfig(network, tokenizer, device="cpu"))


def _kgw(markllm: Callable) -> Peer:
    from markllm.watermark.kgw.kgw import KGW

    mark = markllm(KGW, gamma=GREEN.share, delta=GREEN.bias, prefix_length=GREEN.context)
    return Peer("MarkLLM", mark.logits_processor, _nothing, mark.detect_watermark)


# Its permutation tests are given one run, of the 100 and 500 that they take by default.
def _exp_edit(markllm: Callable) -> Peer:
    from markllm.watermark.exp_edit.exp_edit import EXPEdit

    mark = markllm(EXPEdit, pseudo_length=KEY_LENGTH, top_k=SAMPLING.top_k, n_runs=1)

    def marked(chances: Tensor) -> object:
        return mark.utils.exp_sampling(chances, mark.utils.xi[torch.tensor([7]), :])

    def plain(chances: Tensor) -> object:
        top, tokens = chances.topk(SAMPLING.top_k)
        return tokens.gather(1, top.multinomial(1))

    def detect(text: str) -> object:
        with contextlib.redirect_stdout(io.StringIO()):
            return mark.detect_watermark(text)

    return Peer("MarkLLM, one permutation", _by_row(marked), _by_row(plain), detect, texts=2)


def _its_edit(markllm: Callable, vocabulary: int) -> Peer:
    from markllm.watermark.its_edit.its_edit import ITSEdit

    mark = markllm(ITSEdit, pseudo_length=KEY_LENGTH, n_runs=1)
    targets, order = mark.utils.transform_key_func(torch.Generator(), KEY_LENGTH, vocabulary)

    def marked(chances: Tensor) -> object:
        return mark.utils.transform_sampling(chances, order[None], targets[torch.tensor([7])])

    def plain(chances: Tensor) -> object:
        return torch.searchsorted(chances.cumsum(1), torch.rand(1, 1))

    return Peer(
        "MarkLLM, one permutation", _by_row(marked), _by_row(plain), mark.detect_watermark, texts=8
    )


def _by_row(choose: Callable[[Tensor], object]) -> Choose:
    """MarkLLM's own loops write one reply at a time."""
    return lambda _, logits: [choose(row.softmax(1)) for row in logits.split(1)]
