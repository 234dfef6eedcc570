import copy
import json
import pickle
import random

import pytest

from cachelab import PrefixTracker
from cachelab.observe.prefix import plain, scopes

SCOPE = {"session": "s", "provider": "p", "api": "a", "model": "m", "endpoint": "https://user:pw@host/v1?k=1"}
USER = {"role": "user", "content": "hello"}
READ, BASH = {"name": "read", "input_schema": {}}, {"name": "bash", "input_schema": {}}


def anthropic(system="rules", **more):
    return {"system": system, "messages": [USER], **more}


def chat(*messages):
    return {"messages": list(messages)}


def says(content, role="system"):
    return {"role": role, "content": content}


def blocks(*texts, kind="text"):
    return [{"type": kind, "text": text} for text in texts]


def observe(*payloads):
    watcher = PrefixTracker()
    return [watcher.observe(payload, **SCOPE) for payload in payloads]


def statuses(*payloads):
    return [each.status for each in observe(*payloads)]


@pytest.mark.parametrize(
    ("shape", "text"), [("anthropic", "system"), ("openai-chat", "system"), ("openai-responses", "developer")]
)
def test_real_payloads_show_the_category_that_was_changed(shared, shape, text):
    lines = (shared / "sessions" / "payloads" / f"{shape}.jsonl").read_bytes().splitlines()
    seen = observe(*(json.loads(line)["payload"] for line in lines))
    assert [each.status for each in seen] == ["baseline", "stable", "changed", "stable", "changed", "stable"]
    assert {each.shape for each in seen} == {shape}
    assert seen[2].changed == (text,)
    assert seen[4].changed == (text, "tools")  # Pi lists its tools in the prompt too.
    assert [name for name, _ in seen[0].categories[0].blocks] == ["project_instructions"]


@pytest.mark.parametrize(
    ("payload", "shape", "categories"),
    [
        (anthropic(tools=[READ]), "anthropic", ["system", "tools"]),
        ({"messages": [USER], "tools": [READ]}, "anthropic", ["tools"]),
        ({**chat(says("a"), says("b", "developer")), "model": "claude"}, "openai-chat", ["system", "developer"]),
        ({"instructions": "a", "input": "hi", "tools": None}, "openai-responses", ["instructions"]),
        ({"input": [says("a", "developer"), {"type": "function_call"}]}, "openai-responses", ["developer"]),
        ({"input": [{"role": "developer", "tools": [READ]}]}, "openai-responses", ["tools"]),
    ],
)
def test_shape_is_told_by_structure(payload, shape, categories):
    first, second = observe(payload, payload)
    assert (first.shape, [each.category for each in first.categories], second.status) == (shape, categories, "stable")


@pytest.mark.parametrize(
    "payload",
    [
        *({**chat(says("a")), "input": value} for value in ("text", "", None, [])),
        {**chat(says("a")), "instructions": "b"},
        {"system": "a", "input": []},
        {"contents": []},
        {"messages": "hi"},
        anthropic(7),
        anthropic(tools={}),
        anthropic([{"text": 7}]),
        chat(says(None)),
        chat(says("a"), None),
        chat({"role": 7}),
        None,
        "text",
        [],
    ],
)
def test_mixed_or_malformed_payloads_are_unknown_and_break_the_chain(payload):
    assert statuses(anthropic(), payload, payload, anthropic()) == ["baseline", "unknown", "unknown", "baseline"]


def test_after_an_observation_without_any_category_the_next_is_a_baseline():
    assert statuses(chat(USER), chat(USER), chat(says("a"))) == ["baseline", "unknown", "baseline"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (anthropic("ab"), anthropic("ba")),
        (anthropic("ab"), anthropic(blocks("ab"))),
        (anthropic(blocks("a", "bc")), anthropic(blocks("ab", "c"))),
        (anthropic(blocks("a", "b")), anthropic(blocks("b", "a"))),
        (anthropic(blocks("a")), anthropic(blocks("a", ""))),
        (anthropic(blocks("a")), anthropic(blocks("a", kind="input_text"))),
        (anthropic(""), anthropic([])),
        (anthropic("\ud83d"), anthropic("\ud83e")),
        (anthropic(tools=[READ, BASH]), anthropic(tools=[BASH, READ])),
        (anthropic(tools=[{"a": 1, "b": 2}]), anthropic(tools=[{"b": 2, "a": 1}])),
        (anthropic(tools=[{"a": 1}]), anthropic(tools=[{"a": True}])),
        (anthropic(tools=[{"a": "\ud83d"}]), anthropic(tools=[{"a": "\ud83e"}])),
        (anthropic(), anthropic(tools=[])),
        (chat(says("a"), USER), chat(USER, says("a"))),
        (chat(says("ab")), chat(says("a"), says("b"))),
        (chat(says("a")), chat(says("a", "developer"))),
        (chat(says("a")), {"input": [says("a")]}),
        (chat(USER), chat(USER, says(""))),
    ],
)
def test_order_boundaries_representation_and_shape_count(before, after):
    assert statuses(before, after, after, before) == ["baseline", "changed", "stable", "changed"]


EFFORT = {"role": "system", "content": [], "output_config": {"effort": "high"}}
MARK = {"cache_control": {"type": "ephemeral"}}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (chat(says("a"), USER), chat(says("a"), says("other", "user"), says("more", "assistant"))),
        (anthropic(max_tokens=1), anthropic(max_tokens=2)),
        (
            anthropic(blocks("x-anthropic-billing-header: 1", "a")),
            anthropic(blocks("x-anthropic-billing-header: 2", "a")),
        ),
        (anthropic(tools=[READ | MARK, BASH]), anthropic(tools=[READ, BASH | MARK])),
        (anthropic(messages=[USER, EFFORT]), anthropic(messages=[USER, EFFORT, USER, EFFORT])),
    ],
)
def test_history_settings_breakpoints_and_the_billing_header_do_not_count(before, after):
    assert statuses(before, after) == ["baseline", "stable"]


def test_nothing_to_compare_is_never_stable():
    assert statuses(chat(USER), chat(USER)) == ["baseline", "unknown"]


def test_empty_missing_and_oversize_are_kept_apart():
    huge = anthropic("x" * (plain.MAX_CHARACTERS + 1))
    seen = observe(anthropic("é😀"), anthropic(""), anthropic(""), anthropic(None), huge, huge, anthropic())
    assert [(each.status, each.categories[0].state, each.categories[0].length) for each in seen] == [
        ("baseline", "present", 2),
        ("changed", "empty", 0),
        ("stable", "empty", 0),
        ("changed", "missing", None),
        ("skipped", "oversize", None),
        ("skipped", "oversize", None),
        ("baseline", "present", 5),
    ]


def test_budgets_cover_cycles_shared_values_field_names_and_message_counts():
    cycle, doubling = {}, []
    cycle["self"] = cycle
    for _ in range(40):
        doubling = [doubling, doubling]
    tools = [cycle, {"a": doubling}, {"x" * (plain.MAX_CHARACTERS + 1): 1}, {"a": 1 << 10_000_000}]
    payloads = [*(anthropic(tools=[tool]) for tool in tools), chat(*[USER] * plain.MAX_VALUES)]
    assert statuses(*payloads) == ["skipped"] * 5


def test_no_code_of_the_callers_runs_and_history_bodies_are_not_read():
    calls = []

    def spy(base):
        def record(self, *args):
            calls.append(base)
            return 0

        names = ("__eq__", "__iter__", "__len__", "__getitem__", "__str__", "__repr__", "__bool__", "__getattribute__")
        return type("Spy", (base,), dict.fromkeys(names, record) | {"__hash__": lambda self: hash("system")})()

    traps = [spy(base) for base in (dict, list, str, int, object)]
    unsafe = [
        payload
        for trap in traps
        for payload in (trap, anthropic(trap), anthropic(tools=[{"a": trap}]), chat(trap), chat(says("a", trap)))
    ]
    assert set(statuses(*unsafe, {traps[2]: 1}, chat({traps[2]: 1}))) == {"unknown"}
    assert statuses(*(chat(says("a"), says(trap, "user")) for trap in traps)) == ["baseline"] + ["stable"] * 4
    assert PrefixTracker().observe(anthropic(), **SCOPE | {"model": traps[2]}).status == "skipped"
    assert calls == []


def test_the_payload_is_untouched_and_no_text_is_kept():
    payload = anthropic(
        [{"type": "text", "text": "x-anthropic-billing-header: SECRET"}, {"type": "SECRET", "text": "SECRET"} | MARK],
        tools=[{"name": "SECRET", "SECRET": "SECRET"} | MARK],
    )
    original, watcher = copy.deepcopy(payload), PrefixTracker()
    observation = watcher.observe(payload, **dict.fromkeys(SCOPE, "SECRET"))
    assert payload == original
    kept = {name: value for name, value in vars(watcher).items() if name != "_numbers"}
    assert b"SECRET" not in pickle.dumps(kept) + f"{observation} {watcher.observations.write_csv()}".encode()


@pytest.mark.parametrize("name", SCOPE)
def test_each_part_of_the_scope_has_its_own_chain(name):
    watcher, other = PrefixTracker(), SCOPE | {name: SCOPE[name] + "2"}
    steps = [(anthropic("a"), SCOPE), (anthropic("b"), other), (None, other), (anthropic("a"), SCOPE)]
    seen = [watcher.observe(payload, **scope).status for payload, scope in steps]
    assert seen == ["baseline", "baseline", "unknown", "stable"]


@pytest.mark.parametrize("name", SCOPE)
@pytest.mark.parametrize("value", [None, "", 7, "x" * (scopes.MAX_IDENTITY + 1)], ids=["none", "empty", "int", "long"])
def test_an_untrusted_identity_is_skipped_and_clears_every_chain(name, value):
    watcher = PrefixTracker()
    seen = [watcher.observe(anthropic(), **scope).status for scope in (SCOPE, SCOPE | {name: value}, SCOPE)]
    assert seen == ["baseline", "skipped", "baseline"]


def test_the_ninth_scope_evicts_the_least_recently_used():
    watcher = PrefixTracker()
    seen = [watcher.observe(anthropic(), **SCOPE | {"model": model}).status for model in "012345670801"]
    assert seen[8:] == ["stable", "baseline", "stable", "baseline"]


def test_trackers_share_nothing_not_even_a_salt():
    one, two = PrefixTracker(), PrefixTracker()
    assert [each.observe(anthropic(), **SCOPE).status for each in (one, two)] == ["baseline", "baseline"]
    assert one._scopes.last.keys().isdisjoint(two._scopes.last)


def test_reset_disable_and_the_environment_clear_the_chain(monkeypatch):
    watcher = PrefixTracker()
    steps = [
        (lambda: None, "baseline"),
        (watcher.reset, "baseline"),
        (watcher.disable, "disabled"),
        (watcher.enable, "baseline"),
        (lambda: monkeypatch.setenv("CACHELAB_PREFIX_DIAGNOSTICS", "0"), "disabled"),
        (lambda: monkeypatch.setenv("CACHELAB_PREFIX_DIAGNOSTICS", "1"), "baseline"),
    ]
    for action, status in steps:
        action()
        assert watcher.observe(anthropic(), **SCOPE).status == watcher.latest.status == status


def test_observations_are_a_frame_with_a_row_per_category():
    watcher = PrefixTracker()
    assert watcher.observations.is_empty()
    for payload in (anthropic(tools=[READ]), anthropic(), None):
        watcher.observe(payload, **SCOPE)
    assert watcher.observations.select("observation", "status", "category", "category_status", "length").rows() == [
        (1, "baseline", "system", "baseline", 5),
        (1, "baseline", "tools", "baseline", 33),
        (2, "changed", "system", "stable", 5),
        (2, "changed", "tools", "changed", None),
        (3, "unknown", None, None, None),
    ]


def test_any_edit_of_the_instructions_is_noticed():
    rng = random.Random(4)
    for _ in range(500):
        one, two = (blocks(*("".join(rng.choices("1:", k=rng.randrange(3))) for _ in range(2))) for _ in range(2))
        assert statuses(anthropic(one), anthropic(two))[1] == ("stable" if one == two else "changed")


@pytest.mark.parametrize(
    ("before", "after", "part", "change"),
    [
        (anthropic(blocks("a", "b")), anthropic(blocks("a", "c")), "system[1]", "text_changed"),
        (anthropic(blocks("a")), anthropic(blocks("a", "b")), "system[1]", "added"),
        (anthropic("a", tools=[READ, BASH]), anthropic("b", tools=[BASH, READ]), "tools[0]", "reordered"),
        (anthropic(tools=[READ, BASH]), anthropic(tools=[READ]), "tools[1]", "removed"),
        (anthropic(tools=[READ]), anthropic(tools=[BASH]), "tools[0]", "removed"),
        (anthropic(tools=[READ]), anthropic(tools=[READ | {1: "a"}]), "tools[0]", "text_changed"),
        ({"instructions": "a"}, {"instructions": "b"}, "system[0]", "text_changed"),
        (chat(USER, USER, says("a")), chat(USER, USER, says("b")), "messages[2]", "text_changed"),
    ],
)
def test_a_change_names_its_first_break(before, after, part, change):
    seen = observe(before, before, after, after)
    assert [(each.part, each.change) for each in seen] == [(None, None), (None, None), (part, change), (None, None)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (anthropic("a"), anthropic(blocks("a"))),
        (anthropic(tools=[READ]), anthropic(tools=[dict(reversed(READ.items()))])),
        (anthropic(tools=[READ]), anthropic(tools=[READ, BASH | {"defer_loading": True}])),
        (chat(says("a"), USER), chat(says("a"), USER, says("It is 9:00."))),
        (chat(says("a")), {"input": [says("b")]}),
    ],
)
def test_a_change_of_form_or_shape_and_an_appended_instruction_name_no_break(before, after):
    seen = observe(before, after)[1]
    assert (seen.status, seen.part, seen.change) == ("changed", None, None)
