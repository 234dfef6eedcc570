"""The programs that are built on Pi and write its logs. Each has settings of its own, and none reads Pi's."""

from collections.abc import Sequence
from pathlib import PurePath

from cachelab.model.settings import Model, Place, Setting, Values
from cachelab.read.agents.pi.lines import Line

_FOLDERS = {".omp": "oh-my-pi", ".openclaw": "openclaw"}


def of_file(file: str) -> str | None:
    """Tell the program from the folder that it keeps its logs in, or from the name that it gives an old one."""
    if ".jsonl.reset." in file or ".jsonl.deleted." in file:
        return "openclaw"
    return next((_FOLDERS[part] for part in PurePath(file).parts if part in _FOLDERS), None)


def of_line(record: Line) -> str | None:
    """Tell the program from a line that Pi never writes."""
    if record.type in ("title", "session_init") or (
        record.type == "model_change" and record.model and not record.model_id
    ):
        return "oh-my-pi"
    if record.type == "custom" and (record.custom_type or "").startswith(("model-snapshot", "openclaw")):
        return "openclaw"
    return None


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
