"""Speed changes no result: the packed engine against transformers' own, on tiny random models."""

import logging
from collections import Counter

import pytest
import torch
from peft import LoraConfig, get_peft_model
from scipy.stats import chisquare
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from modelshield.errors import InputError
from modelshield.models.chat import encode, render
from modelshield.models.hub import locate
from modelshield.models.interface import Choice, Prompt, Sampling
from modelshield.models.sampling import decoding
from modelshield.models.sampling.attention import ARCHITECTURES
from modelshield.models.sampling.local import LocalModel
from modelshield.models.sampling.pages import PagedAttention
from modelshield.models.sampling.rows import draw

END = 256
SIZES = {
    "vocab_size": 257,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "max_position_embeddings": 256,
    "initializer_range": 0.3,  # Large, so that every earlier token sways the next.
    **dict.fromkeys(["bos_token_id", "eos_token_id", "pad_token_id"], END),
}
GROUPED = {"num_key_value_heads": 2, "head_dim": 8}
WINDOW = GROUPED | {"sliding_window": 20}
MIXED = WINDOW | {
    "use_sliding_window": True,
    "layer_types": ["sliding_attention", "full_attention"],
}
PACKED = {
    "gemma": GROUPED,
    "gemma3_text": MIXED,
    "gpt2": {},
    "gpt_neox": {},
    "granite": GROUPED,
    "llama": GROUPED,
    "mistral": WINDOW,
    "mixtral": WINDOW,
    "olmo2": GROUPED,
    "phi": GROUPED,
    "phi3": WINDOW,
    "qwen2": MIXED,
    "qwen3": MIXED | {"head_dim": 16},
    "qwen3_moe": WINDOW
    | {"use_sliding_window": True, "num_experts": 8, "moe_intermediate_size": 8},
    "smollm3": MIXED,
}
UNPACKED = {
    "bloom": {},
    "gemma2": MIXED,
    "mamba": {},
    "llama": {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}},
}
# With the template, the last two end just before and just on the edge of a page.
QUESTIONS = ["Why?", "How?", "Why?", "Tell me about the sea. " * 3, "é" * 22, "abc" * 15]
GREEDY = Sampling(max_new_tokens=24, temperature=0)
WARM = Sampling(max_new_tokens=24, temperature=0.9, top_k=5)
both = pytest.mark.parametrize("folder", ["gpt2", "llama"], indirect=True)


def save_tiny(folder, architecture, settings):
    """A random model that reads a byte a token."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    backend = Tokenizer(models.BPE({letter: at for at, letter in enumerate(alphabet)}, []))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="<end>").save_pretrained(folder)
    torch.manual_seed(0)
    config = AutoConfig.for_model(architecture, **SIZES | settings)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def folder(request, tmp_path):
    return save_tiny(tmp_path / "model", request.param, PACKED[request.param])


def ask(*questions):
    return [
        Prompt([{"role": "user", "content": text}], seed) for seed, text in enumerate(questions)
    ]


def replies(model, prompts, sampling):
    found = sorted(model.sample_tokens(prompts, sampling))
    assert [index for index, _ in found] == list(range(len(prompts)))
    return [tokens for _, tokens in found]


def tokens_of(model, prompts):
    chats = [prompt.messages for prompt in prompts]
    return encode(model.tokenizer, render(model.tokenizer, chats, ask=True))


def plain(folder):
    return AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)


def generated(network, prompts, limit):
    def alone(tokens):
        ids = torch.tensor([tokens])
        output = network.generate(
            ids, attention_mask=torch.ones_like(ids), max_new_tokens=limit, do_sample=False
        )
        reply = output[0, len(tokens) :].tolist()
        return reply[:-1] if reply[-1] == network.config.eos_token_id else reply

    return [alone(tokens) for tokens in prompts]


def assert_greedy_matches(folder, network, prompts, sampling=GREEDY):
    model = LocalModel(folder, torch.float32)
    expected = generated(network, tokens_of(model, prompts), sampling.max_new_tokens)
    assert replies(model, prompts, sampling) == expected
    assert replies(model, prompts[-1:], sampling) == expected[-1:]
    return model


def assert_all_but_best(model, network, prompts, sampling):
    """Rounding may swap two close tokens, but no more than that."""
    for prompt, reply in zip(
        tokens_of(model, prompts), replies(model, prompts, sampling), strict=True
    ):
        logits = network(torch.tensor([prompt + reply])).logits[0, len(prompt) - 1 : -1]
        shortfall = logits.amax(1) - logits[range(len(reply)), reply]
        assert shortfall.mean() < 0.05 * logits.std(1).mean()


@pytest.fixture(autouse=True)
def nans_in_fresh_memory():
    torch.use_deterministic_algorithms(True)
    yield
    torch.use_deterministic_algorithms(False)


@pytest.fixture
def steps(monkeypatch):
    """For each forward pass, the numbers of tokens read and of logit rows made."""
    seen, forward = [], decoding.forward

    def counting(network, spans, tokens, positions, read):
        seen.append((len(tokens), len(read)))
        return forward(network, spans, tokens, positions, read)

    monkeypatch.setattr(decoding, "forward", counting)
    return seen


@pytest.mark.parametrize("folder", sorted(ARCHITECTURES), indirect=True)
def test_greedy_equals_generate_batched_and_alone(folder, steps):
    assert_greedy_matches(folder, plain(folder), ask(*QUESTIONS))
    assert steps


@pytest.mark.parametrize(
    "folder", ["gpt2", "llama", "gpt_neox", "mixtral", "qwen3_moe"], indirect=True
)
def test_bf16_picks_tokens_that_are_all_but_best_in_fp32(folder):
    assert_all_but_best(LocalModel(folder, torch.bfloat16), plain(folder), ask("Why?"), GREEDY)


@pytest.mark.parametrize("architecture", UNPACKED)
def test_other_architectures_are_right_and_say_that_they_are_slow(architecture, tmp_path, caplog):
    folder = save_tiny(tmp_path, architecture, UNPACKED[architecture])
    assert_greedy_matches(folder, plain(folder), ask(*QUESTIONS[:3], "Who is it?"))
    assert "cannot use packed batches" in caplog.text


@both
def test_the_product_that_a_gpu_uses_gives_the_same_replies(folder, monkeypatch):
    monkeypatch.setattr(PagedAttention, "_bag_product", PagedAttention._batched_product)
    assert_greedy_matches(folder, plain(folder), ask(*QUESTIONS))


@both
def test_a_reply_depends_on_its_seed_and_not_on_its_batch(folder, monkeypatch):
    model, prompts = LocalModel(folder, torch.float32), ask(*QUESTIONS)
    together = replies(model, prompts, WARM)
    assert together[0] != together[2]  # Twins.
    assert [replies(model, [prompt], WARM)[0] for prompt in prompts] == together
    monkeypatch.setattr("modelshield.models.sampling.local.can_pack", lambda config: False)
    assert replies(LocalModel(folder, torch.float32), prompts, WARM) == together


@both
@pytest.mark.parametrize("top_k", [0, 5])
def test_sampled_tokens_follow_the_models_distribution(folder, top_k):
    model, prompts = LocalModel(folder, torch.float32), ask(*["Why?"] * 2000)
    sampling = Sampling(max_new_tokens=1, temperature=0.7, top_k=top_k)
    counts = Counter((reply or [END])[0] for reply in replies(model, prompts, sampling))
    logits = plain(folder)(torch.tensor(tokens_of(model, prompts[:1]))).logits[0, -1].detach()
    top = logits.double().topk(top_k or len(logits))
    assert set(counts) <= set(top.indices.tolist())
    expected = ((top.values / 0.7).softmax(0) * len(prompts)).tolist()
    observed = [counts[token] for token in top.indices.tolist()]
    common = min(sum(count > 10 for count in expected), len(expected) - 1)
    pooled = [[*cells[:common], sum(cells[common:])] for cells in (observed, expected)]
    assert chisquare(*pooled).pvalue > 1e-3


@pytest.mark.parametrize("vocabulary", [49_152, 50_257])
def test_draws_reach_exactly_the_top_k_of_a_large_vocabulary(vocabulary):
    logits = torch.rand(vocabulary, generator=torch.Generator().manual_seed(0))
    logits[[0, vocabulary // 32, -1]] = 1.1  # Two in one bin, and one that is in none.
    uniforms = [step / 200 for step in range(200)]
    drawn = draw(logits.expand(200, -1), uniforms, Sampling(temperature=1, top_k=50))
    assert set(drawn.tolist()) == set(logits.topk(50).indices.tolist())


@both
def test_no_token_is_read_twice_and_no_logit_is_wasted(folder, steps):
    model, prompts = LocalModel(folder, torch.float32), ask("Why?", "Why?", "Who is it?")
    assert [len(reply) for reply in replies(model, prompts, Sampling(max_new_tokens=2))] == [2] * 3
    own = len("y?\n\nAssistant:") + len("o is it?\n\nAssistant:")
    assert steps == [(len("Human: Wh"), 0), (own, 2), (3, 3)]


@both
@pytest.mark.parametrize(("memory", "most_rows"), [(0, 1), (200_000, 4)])
def test_little_memory_makes_smaller_batches_of_the_same_replies(
    folder, memory, most_rows, steps, monkeypatch
):
    model, prompts = LocalModel(folder, torch.float32), ask(*QUESTIONS * 2)
    roomy = replies(model, prompts, WARM)
    steps.clear()
    monkeypatch.setattr(decoding, "free_memory", lambda device: memory)
    assert replies(model, prompts, WARM) == roomy
    assert max(rows for _, rows in steps) <= most_rows


@both
def test_a_row_leaves_at_any_end_token_of_the_generation_config(folder):
    prompts = ask(*QUESTIONS)
    whole = replies(LocalModel(folder, torch.float32), prompts, WARM)
    network, end = plain(folder), whole[0][3]
    network.generation_config.eos_token_id = [end]
    network.generation_config.save_pretrained(folder)
    cut = [reply[: reply.index(end)] if end in reply else reply for reply in whole]
    assert replies(LocalModel(folder, torch.float32), prompts, WARM) == cut


@both
def test_long_prompts_keep_their_ends_and_replies_stop_with_the_context(folder, caplog):
    model, prompts = LocalModel(folder, torch.float32), ask("ab" * 200, "c" * 230, "d" * 199)
    with caplog.at_level(logging.WARNING):
        found = replies(model, prompts, Sampling(max_new_tokens=100, temperature=0))
    kept = [tokens[-224:] for tokens in tokens_of(model, prompts)]
    assert found == [generated(plain(folder), [tokens], 256 - len(tokens))[0] for tokens in kept]
    [warning] = caplog.messages
    assert warning.startswith("2 of 3 prompts")


@both
def test_an_adapter_is_merged_into_its_base(folder, tmp_path):
    lora = LoraConfig(
        init_lora_weights=False, fan_in_fan_out=plain(folder).config.model_type == "gpt2"
    )
    adapted = get_peft_model(plain(folder), lora).eval()
    adapted.save_pretrained(tmp_path / "adapter")
    prompts = ask(*QUESTIONS[:2])
    model = assert_greedy_matches(str(tmp_path / "adapter"), adapted, prompts)
    assert replies(model, prompts, GREEDY) != replies(
        LocalModel(folder, torch.float32), prompts, GREEDY
    )


@both
def test_nothing_asked_is_nothing_answered(folder):
    model = LocalModel(folder)
    assert list(model.sample([], WARM)) == list(model.rank([])) == []
    assert list(model.rank([Choice(ask("Why?")[0].messages, "", [])])) == [(0, [])]


def test_a_folder_that_is_no_model_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"no config\.json"):
        LocalModel(str(tmp_path))
    save_tiny(tmp_path, "gpt2", {})
    (tmp_path / "model.safetensors").write_text("half a download")
    with pytest.raises(InputError, match="does not load"):
        LocalModel(str(tmp_path))


def test_a_model_with_weights_missing_is_refused(tmp_path):
    folder = save_tiny(tmp_path, "gpt2", {})
    AutoConfig.from_pretrained(folder, n_layer=3).save_pretrained(folder)
    with pytest.raises(InputError, match=r"transformer\.h\.2"):
        LocalModel(folder)


@pytest.mark.parametrize("name", ["distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_a_real_model_answers_and_ranks_as_it_does_in_transformers(name):
    network = plain(locate(name))
    prompts = ask("Why is the sky blue?", "What is the capital of France?")
    short = Sampling(max_new_tokens=8, temperature=0)
    model = assert_greedy_matches(name, network, prompts, short)

    options = ["cheese", "Paris", "blue", "located", "blueish"]
    choices = [Choice(prompt.messages, " It is", options) for prompt in prompts]
    for index, ranked in model.rank(choices):
        context = tokens_of(model, prompts)[index] + model.tokenizer.encode(" It is")
        logits = network(torch.tensor([context])).logits[0, -1].tolist()
        score = {word: logits[model.tokenizer.encode(f" {word}")[0]] for word in options}
        assert ranked == sorted(options, key=score.get, reverse=True)
        assert ranked.index("blueish") == ranked.index("blue") + 1  # A tie keeps its order.

    assert_all_but_best(LocalModel(name), network, prompts, short)


@pytest.mark.parametrize("folder", ["gpt2"], indirect=True)
def test_a_control_token_in_a_question_stays_text(folder, steps):
    list(LocalModel(folder).sample(ask("<end>"), Sampling(max_new_tokens=1)))
    assert sum(read for read, _ in steps) == len("Human: <\u200bend>\n\nAssistant:".encode())
