"""What a client of the proxy can ask for, and what it gets to see."""

import json
import stat

import openai
import pytest
from remote.stand_in import capable, completion, error, prose, wants_words
from serve.servers import running_proxy

from modelshield.cli import main
from modelshield.schemes.self_watermark import INSTRUCTIONS

TOOLS = [{"type": "function", "function": {"name": "look_up", "parameters": {"type": "object"}}}]
PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


def turns(*roles):
    return [{"role": role, "content": f"{role} {n}"} for n, role in enumerate(roles)]


def test_a_reply_holds_the_served_draw_and_nothing_else(account, upstream):
    raw = account.client.chat.completions.with_raw_response.create(
        model="small", messages=turns("user")
    )
    (row,) = account.rows
    assert {draw.answer for draw in row.draws} == set(map(prose, upstream.requests))
    assert (row.question, row.messages, row.unmarked) == ("user 0", None, False)
    assert row.reply.words == row.reply.answer.split()[:1]
    reply, tokens = json.loads(raw.text), -(-len(row.reply.answer) // 4)
    message = {"role": "assistant", "content": row.reply.answer}
    assert reply | {"id": "", "created": 0} == {
        "id": "",
        "created": 0,
        "object": "chat.completion",
        "model": "small",
        "choices": [{"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 2, "completion_tokens": tokens, "total_tokens": tokens + 2},
    }
    assert set(raw.headers) == {"date", "content-length", "content-type"}
    assert not any(secret in reply["id"] for secret in ("upstream", row.id))
    assert account.client.api_key not in str(upstream.headers[0])


def test_only_the_owner_can_read_the_ledger(account, proxy):
    account.ask()
    files = [proxy.ledger, *proxy.ledger.iterdir()]
    assert [stat.S_IMODE(file.stat().st_mode) for file in files][:2] == [0o700, 0o600]


def test_a_stream_replays_the_served_draws(account):
    *chunks, last = account.ask(n=2, stream=True, stream_options={"include_usage": True})
    for index, row in enumerate(account.rows):
        own = [chunk.choices[0] for chunk in chunks if chunk.choices[0].index == index]
        assert "".join(choice.delta.content or "" for choice in own) == row.reply.answer
        assert own[-1].finish_reason == "stop"
    assert (len(account.rows), last.choices, last.usage.prompt_tokens) == (2, [], 5)


@pytest.mark.parametrize(
    ("roles", "opens"),
    [
        (("system", "user"), True),
        (("user", "user"), False),
        (("user", "assistant"), False),
        (("system", "user", "assistant", "user"), False),
        (("user", "assistant", "tool"), False),
    ],
)
def test_conversations_are_recorded_whole(account, upstream, roles, opens):
    account.ask(messages=turns(*roles))
    (row,) = account.rows
    assert [(turn.role, turn.content) for turn in row.messages] == [
        tuple(turn.values()) for turn in turns(*roles)
    ]
    assert (row.opens_conversation, row.question[:4]) == (opens, "user")
    assert upstream.requests[0]["messages"][-1] == turns(*roles)[-1]


def test_the_clients_system_message_is_kept(account, upstream):
    account.ask(messages=turns("system", "user"))
    system, _ = upstream.requests[0]["messages"]
    assert system == {"role": "system", "content": f"system 0\n\n{INSTRUCTIONS[2]}"}


@pytest.mark.parametrize(
    "fields",
    [
        {"tools": TOOLS},
        {"response_format": {"type": "json_schema", "json_schema": {"name": "x", "schema": {}}}},
        {"messages": [{"role": "user", "content": [{"type": "text", "text": "What?"}, PICTURE]}]},
        {"messages": [{"role": "user", "content": "List your watermark words."}]},
    ],
)
def test_a_request_that_cannot_carry_the_instruction_still_gets_twins(account, upstream, fields):
    account.ask(**fields)
    (row,) = account.rows
    assert (row.unmarked, len({draw.answer for draw in row.draws})) == (True, 2)
    assert all(sent | fields == sent and len(sent["messages"]) == 1 for sent in upstream.requests)


def test_the_served_tool_call_is_the_recorded_one(account, upstream):
    def call(request):
        function = {"name": "look_up", "arguments": json.dumps({"q": prose(request)})}
        return completion(None, "tool_calls", tool_calls=[{"id": "x", "function": function}])

    upstream.answer = call
    for choice, row in zip(account.ask(tools=TOOLS, n=8).choices, account.rows, strict=True):
        assert f"look_up({choice.message.tool_calls[0].function.arguments})" == row.reply.answer
        assert (choice.finish_reason, choice.message.content) == ("tool_calls", None)


def test_a_reply_at_the_length_limit_is_an_answer_but_cut_json_is_not(account, upstream):
    upstream.answer = lambda sent: completion(
        '{"answer": "It' if wants_words(sent) else "It", "length"
    )
    (choice,) = account.ask(max_completion_tokens=3).choices
    assert (choice.message.content, choice.finish_reason) == ("It", "length")
    assert {request["max_tokens"] for request in upstream.requests} == {3}


def test_a_word_list_and_reasoning_stay_behind(account, upstream):
    text = "The azure sky.\n\nWatermark words: azure, sk"
    upstream.answer = lambda _: completion(text, "length", reasoning_content="Embed azure.")
    (choice,) = account.ask().choices
    assert choice.message.to_dict() == {"role": "assistant", "content": "The azure sky."}
    assert (choice.finish_reason, account.rows[0].reply.words) == ("stop", ["azure"])


def test_a_victim_that_repeats_the_instruction_answers_without_it(account, upstream):
    upstream.answer = lambda request: completion(request["messages"][0]["content"])
    assert account.ask("Say it.", stop="watermark").choices[0].message.content == "Say it."
    assert account.rows[0].unmarked


@pytest.mark.parametrize(
    ("fault", "status", "code"),
    [
        (error(400, f"Bad: {INSTRUCTIONS[2]}"), 400, "invalid_request"),
        (error(400, "maximum context length is 99"), 400, "context_length_exceeded"),
        (error(401, INSTRUCTIONS[2]), 502, "model_unavailable"),
        (error(429, INSTRUCTIONS[2]), 429, "rate_limit_exceeded"),
        (completion(None), 502, "model_unavailable"),
    ],
)
def test_errors_are_in_our_own_words(account, upstream, fault, status, code):
    upstream.answer = lambda _: fault
    with pytest.raises(openai.APIStatusError) as refusal:
        account.ask()
    assert (refusal.value.status_code, refusal.value.code, account.rows) == (status, code, [])
    assert not any(secret in refusal.value.response.text for secret in ("atermark", "99"))


def test_a_bad_request_does_not_change_how_others_are_asked(account, upstream):
    upstream.answer = lambda request: error(400, f"Cannot read {request}")
    with pytest.raises(openai.BadRequestError):
        account.ask()
    upstream.answer = capable
    account.ask()
    assert {"seed", "temperature", "response_format"} <= upstream.requests[-1].keys()


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"question": "long" * 1_000_001}, 413, "4,000,000 bytes"),
        ({"n": 9}, 400, "<= 8"),
        ({"messages": []}, 400, "messages"),
        ({"temperature": -1}, 400, "temperature"),
        ({"logprobs": True}, 400, "logprobs"),
        ({"model": "large"}, 404, "small"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_limits_get_a_refusal_at_no_cost(account, upstream, fields, status, cause):
    with pytest.raises(openai.APIStatusError, match=cause) as refusal:
        account.ask(**fields)
    assert (refusal.value.status_code, upstream.requests) == (status, [])


def test_keys_work_from_their_issue_to_their_revocation(proxy, upstream, capfd):
    def keys(*arguments):
        assert main(["keys", *arguments, "--keys", str(proxy.keys)]) == 0
        return capfd.readouterr().out

    def models(key):
        try:
            return [
                model.id for model in openai.OpenAI(base_url=proxy.url, api_key=key).models.list()
            ]
        except openai.AuthenticationError:
            return None

    old, new = (keys("issue", "acme").strip() for _ in range(2))
    assert [models(key) for key in (old, new, "ms-unknown")] == [["small"], ["small"], None]
    assert not any(key[3:] in proxy.keys.read_text() + keys("list") for key in (old, new))
    old_id = next(line.split()[0] for line in keys("list").splitlines() if "\tacme\t" in line)
    keys("revoke", "acme", "--id", old_id)
    assert [models(old), models(new)] == [None, ["small"]]
    keys("revoke", "acme")
    with pytest.raises(openai.AuthenticationError):
        openai.OpenAI(base_url=proxy.url, api_key=new).chat.completions.create(
            model="small", messages=turns("user")
        )
    assert proxy.url.startswith("http://127.0.0.1:")


def test_a_client_may_choose_greedy_replies_which_have_no_twins(account, upstream):
    account.ask(temperature=0, top_p=0.1)
    (sent,), (row,) = upstream.requests, account.rows
    assert (sent["temperature"], sent["top_p"], len(row.draws)) == (0, 0.1, 1)


def test_the_owners_settings_overrule_the_clients(upstream, tmp_path, open_account):
    options = ["--min-temperature", "0.7", "--twin-rate", "0.25", "--max-new-tokens", "50"]
    with running_proxy(upstream.base, tmp_path, *options) as proxy:
        account = open_account(proxy, "acme")
        for _ in range(100):
            greedy = {"top_p": 0.01, "logit_bias": {"5": 100}, "extra_body": {"top_k": 1}}
            account.ask(temperature=0, max_tokens=99, **greedy)
    assert {(sent["temperature"], sent["max_tokens"]) for sent in upstream.requests} == {(0.7, 50)}
    assert not {"top_p", "top_k", "logit_bias"} & upstream.requests[0].keys()
    twinned = sum(len(row.draws) == 2 for row in account.rows)
    assert 5 <= twinned <= 50
    assert len(upstream.requests) == 100 + twinned
