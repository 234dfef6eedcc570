import pytest

from cachelab.observe.prefix.outline import outline
from cachelab.text.cleaning import digest

SCHEMA = {"type": "json_schema", "schema": {"a": 1, "b": 2}}
CITED = {"type": "document", "source": {"type": "text", "data": "a"}, "citations": {"enabled": True}}
OLD, NEW = "claude-sonnet-4-6", "us.anthropic.claude-opus-5-5-v1:0"


def settings(api, body, model):
    return outline(api, body, model, digest)[0].settings


@pytest.mark.parametrize(
    ("api", "model", "body", "name", "level"),
    [
        ("messages", OLD, {"speed": "fast"}, "speed", "system"),
        ("messages", OLD, {"output_config": {"format": SCHEMA}}, "output_config.format", "system"),
        ("messages", OLD, {"messages": [{"role": "user", "content": [CITED]}]}, "citations", "system"),
        ("messages", OLD, {"thinking": {"type": "adaptive"}}, "thinking", "messages"),
        ("messages", "claude-opus-5", {"thinking": {"type": "disabled"}}, "thinking", "messages"),
        ("messages", OLD, {"output_config": {"effort": "medium"}}, "output_config.effort", "messages"),
        ("messages", NEW, {"output_config": {"effort": "high"}}, "output_config.effort", "messages"),
        ("messages", "deployment", {"tool_choice": {"type": "any"}}, "tool_choice", "messages"),
        ("chat", "anthropic/claude-opus-5", {"tool_choice": "none"}, "tool_choice", "messages"),
        ("chat", "gpt-5.4", {"reasoning_effort": "medium"}, "reasoning_effort", "tools"),
        ("chat", "deployment", {"response_format": {"type": "json_object"}}, "response_format", "system"),
        ("chat", "kimi-k2", {"prompt_cache_key": "a"}, "prompt_cache_key", "tools"),
        ("responses", "gpt-5.5", {"reasoning": {"effort": "none"}}, "reasoning.effort", "tools"),
        ("responses", "gpt-5.5", {"text": {"verbosity": "low"}}, "text.verbosity", "tools"),
        ("responses", "gpt-5.5", {"text": {"format": SCHEMA}}, "text.format", "system"),
        ("responses", "gpt-5.5", {"service_tier": "flex"}, "service_tier", "tools"),
        ("responses", "gpt-5.5", {"parallel_tool_calls": False}, "parallel_tool_calls", "tools"),
        ("gemini", "gemini-3-pro", {"cached_content": "cachedContents/a"}, "cachedContent", "tools"),
    ],
)
def test_a_setting_has_the_level_that_it_loses(api, model, body, name, level):
    assert [(each.name, each.level) for each in settings(api, body, model)] == [("model", "tools"), (name, level)]


@pytest.mark.parametrize(
    ("api", "model", "body"),
    [
        ("messages", OLD, {"temperature": 0, "max_tokens": 1, "stream": True, "metadata": {}, "service_tier": "x"}),
        ("messages", OLD, {"thinking": {"type": "disabled"}, "output_config": {"effort": "high"}, "speed": "standard"}),
        (
            "messages",
            NEW,
            {"thinking": {"type": "adaptive", "display": "omitted"}, "output_config": {"effort": "medium"}},
        ),
        ("messages", "claude-sonnet-5", {"thinking": {"type": "adaptive"}, "output_config": {"effort": "high"}}),
        ("messages", OLD, {"tool_choice": {"type": "auto", "disable_parallel_tool_use": False}, "output_config": 7}),
        ("messages", "deepseek-chat", {"tool_choice": {"type": "any"}}),
        ("chat", "qwen3-32b", {"response_format": {"type": "json_object"}}),
        ("chat", "gpt-5.4-mini", {"reasoning_effort": "none", "verbosity": "medium", "tool_choice": "required"}),
        (
            "responses",
            "gpt-5-2025-08-07",
            {"reasoning": {"effort": "medium", "summary": "auto"}, "service_tier": "auto"},
        ),
        ("responses", "gpt-5.5", {"text": {"format": {"type": "text"}}, "parallel_tool_calls": True}),
        ("gemini", "gemini-3-pro", {"generationConfig": {"temperature": 0}}),
    ],
)
def test_defaults_and_other_fields_are_no_settings(api, model, body):
    assert [each.name for each in settings(api, body, model)] == ["model"]


def test_a_setting_goes_by_its_meaning():
    def of(**body):
        return settings("responses", body, "gpt-5.5")

    assert of(service_tier="priority") == of(service_tier="fast") != of(service_tier="flex")
    assert of(text={"format": SCHEMA}) == of(text={"format": dict(reversed(SCHEMA.items()))})
    assert of(text={"format": SCHEMA}) != of(text={"format": SCHEMA | {"schema": {"b": 2, "a": 1}}})
    assert of() != settings("responses", {}, "gpt-5.4")
