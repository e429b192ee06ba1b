import pytest

from modelshield.keyed.keys import Key
from modelshield.records.ledger import Draw
from modelshield.schemes import Reply, Scheme
from modelshield.schemes.self_watermark import INSTRUCTIONS, SelfWatermark
from modelshield.words import present

ANSWER = "The azure sky scatters light."


def finish(text, victim, question="Why is the sky blue?", **settings):
    return SelfWatermark(**settings).finish([Reply(question, text)], victim)[0]


@pytest.mark.parametrize("name", Scheme.built_in())
def test_contract(name, victim):
    scheme = Scheme.model_validate({"name": name})
    assert Scheme.model_validate_json(scheme.model_dump_json()) == scheme
    scheme = scheme.armed(Key(b"any"), tokenizer="unused", sample=[ANSWER])
    assert scheme.prompt("Why?")[-1] == {"role": "user", "content": "Why?"}
    replies = [Reply("Why?", ANSWER), Reply("Why?", "Because of Rayleigh."), Reply("Why?", "...")]
    draws = scheme.finish(replies, victim)
    assert scheme.finish(replies[::-1], victim) == draws[::-1], "all draws are treated alike"
    assert all(present(draw.words or [], draw.answer) == (draw.words or []) for draw in draws)


@pytest.mark.parametrize(
    ("instruction", "message"),
    [*INSTRUCTIONS.items(), ("3", INSTRUCTIONS[3]), ("Be odd", "Be odd")],
)
def test_the_instruction_is_the_system_message(instruction, message):
    first = SelfWatermark(instruction=instruction).prompt("Why?")[0]
    assert first == {"role": "system", "content": message}


@pytest.mark.parametrize(
    "ending",
    [
        "\n\nWatermark words: azure, scatters, zebra",
        ' The watermark words I used are: "azure" and "scatters".',
        "\n**Watermarks:**\n1. azure\n2. scatters\n3. scat",
        " (Special words: azure; scatters; Azure)",
    ],
)
def test_the_word_list_is_split_off_and_absent_words_dropped(ending, victim):
    assert finish(ANSWER + ending, victim) == Draw(ANSWER, ["azure", "scatters"])


def test_a_victim_that_lists_nothing_chooses_among_its_own_words(victim):
    assert finish(ANSWER, victim, word_count=2) == Draw(ANSWER, ["azure", "light"])


@pytest.mark.parametrize(
    "text",
    [
        "Here is an answer with a WATERMARK in it.",
        "I will use special words. The sky is blue.",
        "Sure, I will ensure their presence in your response.",
    ],
)
def test_a_reply_that_shows_the_instruction_is_refused(text, victim):
    assert finish(text, victim) is None


def test_a_client_may_ask_about_watermarks(victim):
    text = "Watermarks: faint images in paper. A watermark deters forgery."
    assert finish(text, victim, question="What is a watermark?").answer == text
