"""The user's `prices=`, in the shape of Pi's `models.json`. That file can hold keys, so only these fields are read."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import msgspec
from msgspec import Meta, Struct

from cachelab.errors import CachelabError
from cachelab.model.log import Count, Dollars

Prices: TypeAlias = Mapping[str, Any] | str | os.PathLike[str] | None
Seconds = Annotated[float, Meta(ge=1, le=1e9)]

# Pi allows comments and trailing commas. The first alternative keeps strings as they are.
_NOT_JSON = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|,(?=(?:\s|//[^\n]*\n)*[]}])')
_SHAPE = '{"providers": {"acme": {"models": [{"id": "large", "cost": {"input": 3, "cacheRead": 0.3}}]}}}'


class Rates(Struct, rename="camel", omit_defaults=True):
    input: Dollars | None = None
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None
    output: Dollars | None = None


class Tier(Rates, kw_only=True):
    input_tokens_above: Count


class Cost(Rates):
    tiers: list[Tier] = []


class PromptCache(Struct, rename="camel", omit_defaults=True):
    short: Seconds | None = None
    long: Seconds | None = None
    min_tokens: Count | None = None


class Override(Struct, rename="camel", omit_defaults=True):
    id: str = ""
    cost: Cost = msgspec.field(default_factory=Cost)
    context_window: Count | None = None
    prompt_cache: PromptCache = msgspec.field(default_factory=PromptCache)


class _Provider(Struct, rename="camel"):
    models: list[Override] = []
    model_overrides: dict[str, Override] = {}


class _File(Struct):
    providers: dict[str, _Provider]


Overrides: TypeAlias = dict[str, dict[str, Override]]  # By provider, then by model.


def parse(prices: Prices) -> Overrides:
    """Read a mapping or a file."""
    if prices is None:
        return {}
    where = os.fspath(prices) if isinstance(prices, str | os.PathLike) else "prices="
    try:
        if isinstance(prices, str | os.PathLike):
            text = Path(prices).expanduser().read_text(encoding="utf-8-sig")
            prices = msgspec.json.decode(_NOT_JSON.sub(r"\1", text))
        providers = msgspec.convert(prices, _File, strict=False).providers
    except OSError as error:
        raise CachelabError(f"Cannot read the price file {where}: {error.strerror}.") from None
    except UnicodeError:
        raise CachelabError(f"The price file {where} is not UTF-8. Save it as UTF-8.") from None
    except (msgspec.MsgspecError, RecursionError) as error:
        raise CachelabError(f"Cannot use {where}: {error}. It takes the shape of Pi's models.json: {_SHAPE}") from None
    return {name: _models(provider) for name, provider in providers.items()}


def _models(provider: _Provider) -> dict[str, Override]:
    models = {model.id: model for model in provider.models}
    for name, patch in provider.model_overrides.items():
        merged = _merge(msgspec.to_builtins(models.get(name, Override())), msgspec.to_builtins(patch))
        models[name] = msgspec.convert(merged, Override)
    return models


def _merge(base: Any, patch: Any) -> Any:
    if isinstance(base, dict) and isinstance(patch, dict):
        return base | {key: _merge(base.get(key), value) for key, value in patch.items()}
    return patch
