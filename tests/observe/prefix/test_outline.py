import copy
import itertools
import json
import random

import msgspec
import pytest

from cachelab.model.recording import Outline
from cachelab.model.vocabulary import OWN_SOURCES
from cachelab.observe.prefix.outline import mark, outline
from cachelab.read.pieces import IMAGE_CHARS
from cachelab.text.cleaning import digest

MARK = {"cache_control": {"type": "ephemeral"}}
BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}
PIXELS = "iVBOR" * 10_000
IMAGE = {"type": "image", "source": {"type": "base64", "data": PIXELS}}
USE = {"type": "tool_use", "id": "c1", "name": "read", "input": {"a": 1, "b": None}}
CALL = {"id": "c1", "type": "function", "function": {"name": "read", "arguments": "{}"}}
ITEM = {"type": "function_call", "call_id": "c1", "name": "read", "arguments": "{}"}
TOOL = {"name": "read", "input_schema": {"type": "object", "properties": {"a": {}, "b": {}}}}


def text(value, kind="text", **more):
    return {"type": kind, "text": value, **more}


def says(content, role="user", **more):
    return {"role": role, "content": content, **more}


def result(content, **more):
    return {"type": "tool_result", "tool_use_id": "c1", "content": content, **more}


def talk(*messages, **more):
    return {"messages": list(messages), **more}


def items(*given, **more):
    return {"input": list(given), **more}


def parts(role, *given):
    return {"contents": [{"role": role, "parts": list(given)}]}


def backwards(fields):
    return dict(reversed(fields.items()))


def outlined(api, body, model="m"):
    return outline(api, body, model, digest)[0]


def digests(api, body):
    return [block.digest for block in outlined(api, body).blocks]


BODIES = {
    "messages": talk(
        says("Hi"),
        says([{"type": "thinking", "thinking": "Hm", "signature": "s"}, text("Wait."), USE], "assistant"),
        says([result("Done")]),
        says("Later", "system"),
        system=[text("One"), text("Two")],
        tools=[TOOL],
    ),
    "chat": talk(
        says("One", "system"),
        says("Two", "developer"),
        says("Hi"),
        says("Wait.", "assistant", reasoning_content="Hm", tool_calls=[CALL]),
        says("Done", "tool", tool_call_id="c1"),
        says("Later", "system"),
        tools=[{"type": "function", "function": {"name": "read"}}],
    ),
    "responses": items(
        says("Two", "developer"),
        says("Hi"),
        {"type": "reasoning", "id": "rs_1", "summary": []},
        says([text("Wait.", "output_text")], "assistant", type="message"),
        ITEM,
        {"type": "function_call_output", "call_id": "c1", "output": "Done"},
        says("Later", "developer"),
        instructions="One",
        tools=[{"type": "function", "name": "read"}],
    ),
    "gemini": {
        "tools": [{"functionDeclarations": [{"name": "read"}]}],
        "systemInstruction": {"parts": [{"text": "One"}, {"text": "Two"}]},
        "contents": [
            {"parts": [{"text": "Hi"}]},
            {
                "role": "model",
                "parts": [{"text": "Hm", "thought": True}, {"text": "Wait."}, {"functionCall": {"name": "read"}}],
            },
            {"role": "user", "parts": [{"functionResponse": {"name": "read", "response": {}}}]},
        ],
    },
}


@pytest.mark.parametrize(
    ("api", "indexes"),
    [
        ("messages", [0, 1, 1, 1, 2, 3]),
        ("chat", [2, 3, 3, 3, 4, 5]),
        ("responses", [1, 2, 3, 4, 5, 6]),
        ("gemini", [0, 1, 1, 1, 2]),
    ],
)
def test_one_conversation_has_the_same_blocks_in_every_api(api, indexes):
    body = copy.deepcopy(BODIES[api])
    found, texts = outline(api, body, "m", digest)
    sources = ["user", "reasoning", "reply", "tool_call", "tool_result", "injected"]
    assert [(block.level, block.index, block.source) for block in found.blocks] == [
        ("tools", 0, "tool_schemas"),
        ("system", 0, "first_prompt"),
        ("system", 1, "first_prompt"),
        *(("messages", index, source) for index, source in zip(indexes, sources, strict=False)),
    ]
    assert [block.name for block in found.blocks[:8]] == ["read", None, None, None, None, None, "read", "read"]
    assert texts[1:4] == ["One", "Two", "Hi"]
    assert [block.chars for block in found.blocks] == list(map(len, texts))
    assert found.answer == mark("Wait.", None, digest)
    assert body == BODIES[api]


@pytest.mark.parametrize(
    ("api", "one", "other"),
    [
        ("messages", talk(says("a"), system="b"), talk(says([text("a", citations=None) | MARK]), system=[text("b")])),
        ("messages", talk(says([result("a")])), talk(says([result([text("a") | MARK], is_error=False)]))),
        ("messages", talk(says([result("a", is_error=True)])), talk(says([result("a", status="failed")]))),
        ("messages", talk(says([result(None)])), talk(says([result([])]))),
        (
            "messages",
            talk(says([USE], "assistant")),
            talk(says([backwards(USE) | {"caller": {"type": "direct"}}], "assistant")),
        ),
        ("messages", talk(says([IMAGE])), talk(says([IMAGE | {"source": backwards(IMAGE["source"])} | MARK]))),
        ("messages", talk(tools=[TOOL]), talk(tools=[backwards(TOOL) | {"type": "custom", "strict": False} | MARK])),
        ("messages", talk(tools=[TOOL]), talk(tools=[{"name": "late", "defer_loading": True}, TOOL])),
        ("messages", talk(system="a"), talk(system=[text("x-anthropic-billing-header: 1"), text("a")])),
        ("messages", talk(), talk(system="", tools=[])),
        ("chat", talk(says("a", "system")), talk(says([text("a") | BREAKPOINT], "system", name=None))),
        (
            "chat",
            talk(says("", "assistant", tool_calls=[CALL])),
            talk(says(None, "assistant", refusal=None, annotations=[], tool_calls=[backwards(CALL) | {"index": 0}])),
        ),
        ("chat", talk(says("a", "tool")), talk(says([text("a")], "tool") | MARK)),
        ("responses", {"input": "a"}, items(says([text("a", "input_text")], type="message"))),
        (
            "responses",
            items(says("a", "assistant"), ITEM),
            items(
                says([text("a", "output_text", annotations=[], logprobs=[])], "assistant", id="m", status="completed"),
                ITEM | {"id": "fc_1", "status": "completed", "parsed_arguments": {}},
            ),
        ),
        ("responses", *({"tools": [{"type": "mcp", "authorization": each}]} for each in "ab")),
        ("responses", *({"tools": [{"name": "f", "defer_loading": True, "parameters": {each: 1}}]} for each in "ab")),
        (
            "responses",
            *({"tools": [{"type": "namespace", "tools": [{"name": n, "defer_loading": True}]}]} for n in "ab"),
        ),
        ("gemini", parts("user", {"text": "a"}), {"contents": {"parts": {"text": "a", "thought": None}}}),
        ("gemini", *(parts("model", {name: {"name": "f"}}) for name in ("functionCall", "function_call"))),
        (
            "gemini",
            {"tools": [{"functionDeclarations": [{"name": "a"}, {"name": "b"}]}]},
            {"tools": [{"function_declarations": [{"name": name}]} for name in "ab"]},
        ),
    ],
)
def test_what_the_provider_does_not_read_does_not_count(api, one, other):
    assert digests(api, one) == digests(api, other)


@pytest.mark.parametrize(
    ("api", "one", "other"),
    [
        ("messages", talk(says("a")), talk(says("a", "assistant"))),
        ("messages", talk(says("a")), talk(says("a "))),
        ("messages", talk(says("\ud83d")), talk(says("\ud83e"))),
        ("messages", talk(says([result("\ud83d")])), talk(says([result("\ud83e")]))),
        ("messages", talk(says([result("a")])), talk(says([result("a", is_error=True)]))),
        ("messages", talk(says([result("a")])), talk(says([result("a", status="running")]))),
        ("messages", talk(says([result([IMAGE])])), talk(says([result([IMAGE | {"source": {"data": "other"}}])]))),
        (
            "messages",
            *(talk(says([USE | {"input": each}], "assistant")) for each in ({"a": 1, "b": 2}, {"b": 2, "a": 1})),
        ),
        ("messages", *(talk(says([USE | {"input": each}], "assistant")) for each in ({}, {"cache_control": None}))),
        ("messages", talk(tools=[TOOL]), talk(tools=[TOOL | {"input_schema": backwards(TOOL["input_schema"])}])),
        ("messages", *(talk(says([], "system", output_config={"effort": each})) for each in ("low", "high"))),
        ("messages", *(talk(system=f"x-anthropic-billing-header: 1\n{each}") for each in "ab")),
        ("chat", talk(says("a", "system")), talk(says("a", "developer"))),
        ("chat", talk(says("a", name="ann")), talk(says("a", name="bob"))),
        ("chat", *(talk(says({"status": each}, "tool")) for each in ("ok", "failed"))),
        ("chat", *(talk(says("a", "tool", tool_call_id=each)) for each in ("c1", "c2"))),
        ("responses", *(items({"id": each}) for each in ("msg_1", "msg_2"))),
        ("responses", *({"prompt": {"id": "p", "version": each}} for each in "12")),
        ("responses", *({"tools": [{"name": "f", "defer_loading": True, "description": each}]} for each in "ab")),
        ("gemini", parts("model", {"text": "a"}), parts("model", {"text": "a", "thoughtSignature": "s"})),
        ("gemini", {"tools": [{"googleSearch": {}}]}, {"tools": [{"urlContext": {}}]}),
    ],
)
def test_what_the_provider_reads_counts(api, one, other):
    assert digests(api, one) != digests(api, other)


def test_a_place_does_not_count():
    assert digests("chat", talk(says("a"), says("b")))[1:] == digests("chat", talk(says("b")))


@pytest.mark.parametrize(
    ("api", "body", "marked"),
    [
        ("messages", talk(says([text("a") | MARK, text("b", cache_control=None)])), [True, False]),
        ("messages", talk(says([result([text("a") | MARK, text("b")])])), [True]),
        ("chat", talk(says([text("a"), text("b")]) | MARK), [False, True]),
        ("chat", talk(tools=[{"function": {"name": "a"} | MARK}, {"function": {}} | MARK, {}]), [True, True, False]),
        (
            "responses",
            items({"type": "function_call_output", "output": [text("a", "input_text") | BREAKPOINT]}),
            [True],
        ),
    ],
)
def test_breakpoints_are_found_wherever_they_may_stand(api, body, marked):
    assert [block.breakpoint for block in outlined(api, body).blocks] == marked


@pytest.mark.parametrize(
    ("api", "body"),
    [
        ("messages", talk(says([IMAGE]))),
        ("messages", talk(says([IMAGE | {"type": "document"}]))),
        ("messages", talk(says([result([text("a"), IMAGE])]))),
        ("messages", talk(says([{"type": "document", "source": {"type": "content", "content": [IMAGE]}}]))),
        ("chat", talk(says([{"type": "image_url", "image_url": {"url": PIXELS}}]))),
        ("responses", items(says([{"type": "input_file", "file_data": PIXELS}]))),
        (
            "responses",
            items({"type": "computer_call_output", "output": {"type": "computer_screenshot", "url": PIXELS}}),
        ),
        ("gemini", parts("user", {"inline_data": {"data": PIXELS}})),
        ("gemini", parts("user", {"functionResponse": {"parts": [{"inlineData": {"data": PIXELS}}]}})),
    ],
)
def test_media_count_a_fixed_size_and_leave_no_text(api, body):
    found, [kept] = outline(api, body, "m", digest)
    assert "iVBOR" not in kept
    assert found.blocks[0].chars == IMAGE_CHARS + len(kept)


def test_a_document_of_text_counts_its_text():
    document = {"type": "document", "source": {"type": "text", "data": "a" * 50_000}}
    assert outlined("messages", talk(says([document]))).blocks[0].chars > 50_000


@pytest.mark.parametrize(
    ("api", "body"),
    [
        ("messages", talk(says([USE | {"type": "server_tool_use"}, {"type": "web_search_tool_result"}], "assistant"))),
        ("chat", talk(says(None, "assistant"), says(None, "assistant", refusal="No"))),
        ("responses", items({"type": "web_search_call"}, {"type": "tool_search_output", "execution": "server"})),
        ("responses", items({"type": "item_reference", "id": "rs_1"}, {"type": "mcp_list_tools"})),
        ("gemini", parts("model", {"executableCode": {}}, {"codeExecutionResult": {}})),
    ],
)
def test_all_that_the_provider_did_is_part_of_the_models_turn(api, body):
    assert [block.source in OWN_SOURCES for block in outlined(api, body).blocks] == [True, True]


@pytest.mark.parametrize(
    ("api", "body", "said", "call"),
    [
        ("messages", talk(says("a", "assistant"), says("b"), says([text("c "), text("d")], "assistant")), "c\nd", None),
        ("messages", talk(says([USE, USE | {"id": "c2"}], "assistant"), says([result("a")])), " ", "c1"),
        ("chat", talk(says(None, "assistant", tool_calls=[CALL])), "", "c1"),
        ("responses", items({"type": "web_search_call", "id": "ws_1"}, ITEM | {"id": "fc_1"}), "", "c1"),
        ("gemini", parts("model", {"functionCall": {"name": "read", "id": "c1"}}), "", "read"),
    ],
)
def test_the_last_turn_has_the_mark_of_the_response_that_it_repeats(api, body, said, call):
    assert outlined(api, body).answer == mark(said, call, digest) is not None


def test_a_name_that_is_text_or_a_key_is_not_kept():
    tools = [{"name": "cat my notes"}, {"name": "sk-ant-" + "a" * 20}]
    first, second = outlined("messages", talk(tools=tools)).blocks
    assert first.name is None
    assert second.name.startswith("[redacted]")


@pytest.mark.parametrize(
    ("api", "body", "model", "automatic"),
    [
        ("messages", talk(says("a")), "claude-opus-5", False),
        ("messages", talk(says("a")) | MARK, "claude-opus-5", True),
        ("messages", talk(says("a")), "deepseek-chat", True),
        ("messages", talk(says([text("a") | MARK])), "deployment", False),
        ("messages", talk(says("a"), anthropic_version="bedrock-2023-05-31"), "arn:aws:bedrock:profile/x", False),
        ("chat", talk(says("a")), "anthropic/claude-opus-5", False),
        ("chat", talk(says([text("a") | BREAKPOINT])), "gpt-5.6", True),
        ("responses", {"prompt_cache_options": {"mode": "explicit"}}, "gpt-5.6", False),
        ("gemini", {}, "gemini-3-pro", True),
    ],
)
def test_automatic_caching_goes_by_api_and_model(api, body, model, automatic):
    assert outlined(api, body, model).automatic is automatic


@pytest.mark.parametrize(
    ("api", "body", "follows"),
    [
        ("responses", items(says("a", "developer"), previous_response_id="r1"), digest("r1")),
        ("responses", items(says("a", "developer"), conversation={"id": "c"}), None),
        ("messages", talk(says("a"), thread={"type": "continue", "previous_message_id": "r1"}), digest("r1")),
    ],
)
def test_new_input_goes_after_what_the_provider_holds(api, body, follows):
    found = outlined(api, body)
    assert (found.held, found.follows, found.blocks[0].level) == (True, follows, "messages")


def test_system_messages_of_the_input_are_told_from_instructions():
    assert [outlined(api, body).leading for api, body in BODIES.items()] == [0, 0, 1, 0]


def spots(value):
    for name in list(value) if type(value) is dict else range(len(value)) if type(value) is list else ():
        yield value, name
        yield from spots(value[name])


@pytest.mark.parametrize(("api", "shape"), list(itertools.product(BODIES, BODIES)))
def test_junk_anywhere_gives_an_outline_that_can_be_stored(api, shape):
    rng = random.Random(1)
    junk = [None, 7, True, "", "\ud83d", [], {}, [None], [[1]], {"type": []}, {"type": {}, "text": 1}, IMAGE]
    for _ in range(100):
        body = json.loads(json.dumps(BODIES[shape]))
        for holder, name in rng.sample(list(spots(body)), 3):
            holder[name] = rng.choice(junk)
        found, texts = outline(api, body, rng.choice([None, "\ud83d", "claude"]), digest)
        assert len(texts) == len(found.blocks)
        assert msgspec.json.decode(msgspec.json.encode(found), type=Outline) == found


@pytest.mark.parametrize(
    ("api", "name"), [("messages", "anthropic"), ("chat", "openai-chat"), ("responses", "openai-responses")]
)
def test_a_real_agent_only_appends_to_its_messages(shared, api, name):
    lines = (shared / "sessions" / "payloads" / f"{name}.jsonl").read_bytes().splitlines()
    first, second = (digests(api, json.loads(line)["payload"]) for line in lines[:2])
    assert len(second) > len(first) > 2
    assert second[: len(first)] == first


@pytest.mark.parametrize(
    ("signature", "counts"),
    [
        ("skip_thought_signature_validator", False),
        ("c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I=", False),
        ("c2ln", True),
    ],
)
def test_a_placeholder_is_no_signature(signature, counts):
    call = {"functionCall": {"name": "read", "args": {}}}
    signed = parts("model", call | {"thoughtSignature": signature})
    assert (digests("gemini", signed) != digests("gemini", parts("model", call))) == counts
