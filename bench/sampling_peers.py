"""The usual ways to sample. Each takes prompts as tokens and returns its replies as tokens."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from socket import create_server

import torch
from transformers import AutoConfig

from modelshield.models.chat import load_tokenizer
from modelshield.models.interface import Sampling
from modelshield.models.loading import load

Tokens = list[int]


class Generate:
    def __init__(self, model: str, dtype: torch.dtype, device: torch.device) -> None:
        self.network, self.tokenizer = load(model, dtype)
        self.network.to(device)

    def __call__(self, prompts: list[Tokens], draws: int, sampling: Sampling) -> list[Tokens]:
        batch = self.tokenizer.pad({"input_ids": prompts}, padding_side="left", return_tensors="pt")
        end = self.tokenizer.eos_token_id
        with torch.inference_mode():
            output = self.network.generate(
                **batch.to(self.network.device),
                **sampling.model_dump(),
                do_sample=True,
                num_return_sequences=draws,
                pad_token_id=end,
            )
        replies = output[:, batch.input_ids.shape[1] :].tolist()
        return [[token for token in reply if token != end] for reply in replies]


class CTranslate2:
    """In fp32, since it has no bf16 on a CPU and its int8 is another model."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        import ctranslate2

        converted = ctranslate2.converters.TransformersConverter(str(folder)).convert(
            str(scratch / "ctranslate2")
        )
        self.tokenizer = load_tokenizer(str(folder))
        self.generator = ctranslate2.Generator(
            converted, compute_type="float32", intra_threads=torch.get_num_threads()
        )

    def __call__(self, prompts: list[Tokens], draws: int, sampling: Sampling) -> list[Tokens]:
        # It reads a batch's longer prompts as part of the reply, and counts them against its limit.
        extra = [len(prompt) - min(map(len, prompts)) for prompt in prompts]
        results = self.generator.generate_batch(
            [self.tokenizer.convert_ids_to_tokens(prompt) for prompt in prompts],
            num_hypotheses=draws,
            max_length=sampling.max_new_tokens + max(extra),
            sampling_temperature=sampling.temperature,
            sampling_topk=sampling.top_k,
            include_prompt_in_result=False,
        )
        return [
            reply[skip:]
            for result, skip in zip(results, extra, strict=True)
            for reply in result.sequences_ids
        ]


class LlamaCpp:
    """A client of `llama-server`, which batches continuously."""

    SLOTS = 64

    def __init__(self, port: int) -> None:
        self.port = port

    def __call__(self, prompts: list[Tokens], draws: int, sampling: Sampling) -> list[Tokens]:
        request = {
            "prompt": prompts,
            "n_cmpl": draws,
            "n_predict": sampling.max_new_tokens,
            "samplers": ["top_k", "temperature"],
            "temperature": sampling.temperature,
            "top_k": sampling.top_k,
            "cache_prompt": False,  # It would remember the prompts of the round before.
            "return_tokens": True,
        }
        connection = HTTPConnection("127.0.0.1", self.port)
        connection.request("POST", "/completion", json.dumps(request))
        results = json.load(connection.getresponse())
        if "error" in results:
            raise RuntimeError(f"llama-server: {results['error']}")
        return [result["tokens"] for result in (results if len(prompts) * draws > 1 else [results])]


@contextmanager
def llama_cpp(folder: Path, scratch: Path) -> Iterator[LlamaCpp]:
    weights, log = scratch / "model.gguf", scratch / "llama-server.log"
    _write_gguf(folder, weights)
    with create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = {
        "--model": weights,
        "--port": port,
        "--threads": torch.get_num_threads(),
        "--parallel": LlamaCpp.SLOTS,
        "--ctx-size": LlamaCpp.SLOTS * 1024,
        "--cache-ram": 0,
    }
    # Handed to a BLAS library, bf16 weights would be converted at every step.
    command = [
        "llama-server",
        "--no-op-offload",
        *(str(part) for option in options.items() for part in option),
    ]
    with log.open("w") as sink, subprocess.Popen(command, stdout=sink, stderr=sink) as server:
        try:
            while "server is listening" not in log.read_text():
                if server.poll() is not None:
                    raise RuntimeError(f"llama-server stopped:\n{log.read_text()[-2000:]}")
                time.sleep(0.1)
            yield LlamaCpp(port)
        finally:
            server.terminate()


def _write_gguf(folder: Path, path: Path) -> None:
    """A GPT-2 or Llama model in bf16. llama.cpp's packages come without its own converter."""
    import gguf

    config = AutoConfig.from_pretrained(folder)
    network, tokenizer = load(str(folder), torch.float32)
    writer = gguf.GGUFWriter(path, config.model_type)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_head_count(config.num_attention_heads)
    is_llama = config.model_type == "llama"
    if is_llama:
        writer.add_feed_forward_length(config.intermediate_size)
        writer.add_head_count_kv(config.num_key_value_heads)
        writer.add_layer_norm_rms_eps(config.rms_norm_eps)
        writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    else:
        writer.add_feed_forward_length(4 * config.hidden_size)
        writer.add_layer_norm_eps(config.layer_norm_epsilon)

    merges = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(tokenizer.convert_ids_to_tokens(range(config.vocab_size)))
    writer.add_token_merges([" ".join(pair) for pair in merges])
    writer.add_eos_token_id(tokenizer.eos_token_id)

    architecture = gguf.MODEL_ARCH.LLAMA if is_llama else gguf.MODEL_ARCH.GPT2
    names = gguf.get_tensor_name_map(architecture, config.num_hidden_layers)
    for name, parameter in network.named_parameters():
        weight = parameter.detach()
        if is_llama and name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring pairs, where transformers pairs a head's two halves.
            weight = (
                weight.unflatten(0, (-1, 2, config.head_dim // 2)).transpose(1, 2).flatten(0, 2)
            )
        elif not is_llama and ".c_" in name:
            weight = weight.t()
        wide = weight.ndim == 1 or "wpe" in name
        kind = gguf.GGMLQuantizationType.F32 if wide else gguf.GGMLQuantizationType.BF16
        stored = gguf.quantize(weight.contiguous().numpy(), kind)
        writer.add_tensor(names.get_name(name, (".weight", ".bias")), stored, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
