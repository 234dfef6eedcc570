"""The user's `prices=`, in the shape of Pi's `models.json`. That file can hold keys, so only these fields are read."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeAlias

import msgspec
from msgspec import Meta, Struct

from cachelab.errors import CachelabError
from cachelab.model.log import Count, Dollars
from cachelab.providers.names import alike
from cachelab.text.cleaning import clean

Prices: TypeAlias = Mapping[str, Any] | str | os.PathLike[str] | None
Seconds = Annotated[float, Meta(ge=1, le=1e9)]
Multiple = Annotated[float, Meta(gt=0, le=1000)]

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
    web_search: Dollars | None = None  # Per thousand.
    variants: dict[str, Multiple] = {}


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


# The keys that Pi 1.10 has for other purposes.
_PIS_OWN: dict[type[Struct], str] = {
    _File: "$schema",
    _Provider: "name baseUrl apiKey api oauth headers compat authHeader",
    Override: "name api baseUrl reasoning thinkingLevelMap input inputLimits maxTokens samplingParams "
    "samplingParamsByThinkingLevel headers compat",
    Cost: "imageOutput",
}

Overrides: TypeAlias = dict[str, dict[str, Override]]  # By provider, then by model.


class Given(NamedTuple):
    """What `prices=` says, and the paths of the keys in it that neither we nor Pi know."""

    where: str
    overrides: Overrides
    unknown_keys: list[str]


def parse(prices: Prices) -> Given:
    """Read a mapping or a file."""
    where = os.fspath(prices) if isinstance(prices, str | os.PathLike) else "prices="
    if prices is None:
        return Given(where, {}, [])
    try:
        if isinstance(prices, str | os.PathLike):
            text = Path(prices).expanduser().read_text(encoding="utf-8-sig")
            prices = msgspec.json.decode(_NOT_JSON.sub(r"\1", text))
        file = msgspec.convert(prices, _File, strict=False)
    except OSError as error:
        raise CachelabError(f"Cannot read the price file {where}: {error.strerror}.") from None
    except UnicodeError:
        raise CachelabError(f"The price file {where} is not UTF-8. Save it as UTF-8.") from None
    except (msgspec.MsgspecError, RecursionError) as error:
        raise CachelabError(f"Cannot use {where}: {error}. It takes the shape of Pi's models.json: {_SHAPE}") from None
    overrides = {name: _models(provider) for name, provider in file.providers.items()}
    return Given(where, overrides, list(_unknown_keys(prices, file, "", where)))


def _unknown_keys(given: Any, read: Any, path: str, where: str) -> Iterator[str]:
    """Walk what was given beside what was read from it. A key that is nearly one of ours is refused."""
    if isinstance(read, list):
        for place, (item, read_item) in enumerate(zip(given, read, strict=False)):
            yield from _unknown_keys(item, read_item, f"{path}[{place}]", where)
    elif isinstance(read, dict):
        for name, read_item in read.items():
            yield from _unknown_keys(given[name], read_item, f"{path}.{clean(name)}", where)
    elif isinstance(read, Struct):
        fields = dict(zip(read.__struct_encode_fields__, msgspec.structs.astuple(read), strict=True))
        for key, value in given.items():
            inner = f"{path}.{clean(str(key))}".removeprefix(".")
            if key in fields:
                yield from _unknown_keys(value, fields[key], inner, where)
            elif key not in _PIS_OWN.get(type(read), "").split():
                if meant := next((field for field in fields if alike(field, str(key))), None):
                    raise CachelabError(f"Cannot use {where}: {inner} is no known key. Did you mean {meant}?")
                yield inner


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
