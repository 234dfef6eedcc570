"""What a user can change in Pi, and in the programs that write its logs. None of those reads Pi's settings."""

import re
from collections.abc import Sequence

from cachelab.model.settings import Model, Place, Setting, Values

CATALOG = "1.11.0"
_GPT_6 = "gpt-5.6-luna gpt-5.6-sol gpt-5.6-terra gpt-6-astra gpt-6-luna gpt-6-sol gpt-6.2-astra gpt-6.3-astra"
_WIDER = "gpt-6.1-sol gpt-6.1-terra gpt-6.2-sol"
_MODELS = {
    ("anthropic", 200_000): "claude-haiku-4-5 claude-haiku-4-5-20251001 claude-opus-4-5 claude-opus-4-5-20251101",
    ("anthropic", 1_000_000): "claude-fable-5 claude-fable-5-1 claude-fable-5-2 claude-haiku-5-5 claude-opus-4-6 "
    "claude-opus-4-7 claude-opus-4-8 claude-opus-5 claude-opus-5-5 claude-opus-5-6 claude-sonnet-4-6 claude-sonnet-5 "
    "claude-sonnet-5-5 claude-sonnet-5-6",
    ("openai", 272_000): f"gpt-5.4 gpt-5.5 {_GPT_6} {_WIDER}",
    ("openai", 400_000): "gpt-5.1 gpt-5.2 gpt-5.2-pro gpt-5.3-codex gpt-5.4-mini gpt-5.4-nano",
    ("openai-codex", 272_000): _GPT_6,
    ("openai-codex", 500_000): _WIDER,
}
# The context windows in the catalog of that version of Pi. For GPT they are not the provider's.
WINDOWS = {(provider, name): window for (provider, window), names in _MODELS.items() for name in names.split()}
_THINKS_BY_BUDGET = re.compile(r"claude-3|-4([.-][015])?(-\d{8})?$")

_SHELL = Place("your shell's profile", "shell")
_GLOBAL = Place("~/.pi/agent/settings.json", "json", moved_by="PI_CODING_AGENT_DIR")
_FILE = Place(
    _GLOBAL.path,
    "json",
    moved_by=_GLOBAL.moved_by,
    in_project=".pi/settings.json",
    project_note="Pi reads a project's file only once you trust the project.",
)


def _window(model: Model) -> int | None:
    if model.provider is None or model.name is None:
        return None
    return model.stated_window or WINDOWS.get((model.provider, model.name))


def _reserves(models: Sequence[Model], size: int) -> Values:
    """Pi compacts above a model's window less the reserve, so each model needs its own."""
    overrides = {
        f"{model.provider}/{model.name}": {"reserveTokens": window - size}
        for model in models
        if model.largest_prompt > size and (window := _window(model))
    }
    return {"compaction": {"modelOverrides": overrides}}


def _is_warmed(model: Model) -> bool:
    has_lifetime = model.stated_lifetime or (model.is_claude and model.provider in ("anthropic", "github-copilot"))
    return has_lifetime and (model.thinking in (None, "off") or not _THINKS_BY_BUDGET.search(model.name or ""))


SETTINGS = (
    Setting(subject="retention_1h", place=_SHELL, values={"PI_CACHE_RETENTION": "long"}, since="0.70.0"),
    Setting(subject="retention_5m", place=_SHELL, values={"PI_CACHE_RETENTION": "short"}, since="0.70.0"),
    Setting(
        subject="keep_warm",
        place=_GLOBAL,
        values={"cacheWarming": "idle"},
        reaches=_is_warmed,
        since="0.86.0",
        note="Pi pings only while it is open, and only where it expects to save 5 cents.",
    ),
    Setting(
        subject="compact",
        place=_FILE,
        values=_reserves,
        window=_window,
        since="0.86.0",
        note=f"Each reserve fits the model's window in Pi {CATALOG}. If your models.json sets another, pass that file "
        "to --prices first.",
    ),
    Setting(
        subject="unexplained",
        place=None,
        values="cachelab tap install",
        note="The tap records when Pi's tools or system prompt change, so later misses can be traced to that.",
    ),
)


def _is_anthropics(model: Model) -> bool:
    return model.provider == "anthropic" and model.is_claude


def _for_openclaw(subject: str, retention: str) -> Setting:
    def values(models: Sequence[Model], _: int) -> Values:
        """Its global key loses to a default that it sets for each model."""
        each = {f"anthropic/{model.name}": {"params": {"cacheRetention": retention}} for model in models}
        return {"agents": {"defaults": {"modelPolicy": {}, "models": each}}}

    return Setting(
        subject=subject,
        place=Place("~/.openclaw/openclaw.json", "json", moved_by="OPENCLAW_STATE_DIR"),
        values=values,
        reaches=_is_anthropics,
        since="2026.8.1",
        note="modelPolicy keeps this list from barring other models. Leave it out if you have such a list already.",
    )


_RETENTIONS = {"retention_1h": "long", "retention_5m": "short"}
OPENCLAW = tuple(_for_openclaw(subject, retention) for subject, retention in _RETENTIONS.items())
OH_MY_PI = tuple(
    Setting(
        subject=subject,
        place=Place("~/.omp/agent/config.yml", "yaml", in_project=".omp/config.yml"),
        values={"providers": {"cacheRetention": retention}},
        reaches=_is_anthropics,
        since="17.3.8",
    )
    for subject, retention in _RETENTIONS.items()
)
