import pytest

from modelshield.errors import InputError
from modelshield.models.hub import locate
from modelshield.resources import Request, Site, count_parameters

GPT2_LARGE = 774_030_080
LLAMA_7B = 6_738_415_616
TOKENS = 4000 * 10 * 512


def ask(work, parameters, attempt=1, **site):
    return Request(Site(**site), work, parameters, attempt)


@pytest.mark.parametrize(
    ("work", "parameters", "gpu_memory_gb", "gpus"),
    [
        ("full", GPT2_LARGE, 24, 1),
        ("full", LLAMA_7B, 80, 2),
        ("full", LLAMA_7B, 40, 4),
        ("lora", LLAMA_7B, 24, 1),
        ("qlora", LLAMA_7B, 16, 1),
        ("sample", LLAMA_7B, 24, 1),
    ],
)
def test_gpus_follow_from_size_method_and_card(work, parameters, gpu_memory_gb, gpus):
    assert ask(work, parameters, gpu_memory_gb=gpu_memory_gb).gpus == gpus


def test_memory_and_time_follow_from_size_and_method():
    full, lora, qlora = (ask(method, LLAMA_7B) for method in ["full", "lora", "qlora"])
    small = ask("full", GPT2_LARGE)
    assert [r.mem_mb // 1000 for r in [full, lora, qlora, small]] == [142, 32, 22, 17]
    assert [r.runtime(TOKENS) for r in [full, lora, qlora, small]] == [384, 292, 568, 58]


def test_a_retry_asks_for_more_within_what_the_site_has():
    attempts = [ask("full", LLAMA_7B, attempt) for attempt in [1, 2, 3, 4]]
    assert [r.gpus for r in attempts] == [2, 3, 4, 4]
    assert [r.runtime(TOKENS) for r in attempts] == [384, 768, 1440, 1440]
    assert [r.mem_mb // 1000 for r in attempts] == [142, 240, 399, 599]


def test_a_retry_adds_no_gpu_that_cannot_help():
    assert ask("lora", LLAMA_7B, attempt=4, gpu_memory_gb=24).gpus == 1
    assert ask("full", GPT2_LARGE, attempt=4).gpus == 1


def test_a_site_without_gpus_gets_more_time_instead():
    request = ask("full", GPT2_LARGE, gpus_per_node=0)
    assert (request.gpus, request.runtime(TOKENS)) == (0, 1440)


def test_a_model_that_cannot_fit_is_refused_before_it_queues():
    with pytest.raises(InputError, match=r"108 GB for `full`, more than 2 x 24 GB"):
        ask("full", LLAMA_7B, gpus_per_node=2, gpu_memory_gb=24)


def test_parameters_are_counted_from_a_real_models_files():
    assert count_parameters(locate("HuggingFaceTB/SmolLM2-135M-Instruct")) == 134_515_008
