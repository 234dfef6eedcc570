"""The status for Claude Code's status line, which starts a new process for every refresh."""

import os
import re
from contextlib import suppress
from typing import Annotated

from msgspec import Meta, Struct

from cachelab.errors import CachelabError
from cachelab.live.outlook import Announced
from cachelab.live.shown import Status
from cachelab.live.status import status_of
from cachelab.model.log import MAX_MILLIS, Count, Log
from cachelab.providers.prices import PriceTable
from cachelab.read.agents import claude
from cachelab.read.io.decode import objects, salvage
from cachelab.store.index.tail import Tail

_TTL = re.compile(r"(\d{1,4})([mh])")


class _Model(Struct):
    id: str | None = None


class _Window(Struct):
    context_window_size: Count | None = None


class _Cache(Struct):
    warm: bool | None = None
    caching_observed: bool | None = None
    ttl: str | None = None
    expires_at: Annotated[float, Meta(ge=0, le=MAX_MILLIS / 1000)] | None = None
    recache_tokens_if_cold: Count | None = None


class _Input(Struct):
    session_id: str | None = None
    transcript_path: str | None = None
    model: _Model | None = None
    fast_mode: bool | None = None
    context_window: _Window | None = None
    prompt_cache: _Cache | None = None


def status_for(passed: bytes, table: PriceTable) -> Status:
    """Work out the status of the session that Claude Code's JSON names. Its log need not exist yet."""
    given = _Input()
    with suppress(ValueError):
        given = salvage(next(objects(passed.strip()), {}), _Input, [])
    if not given.transcript_path:
        raise CachelabError("--stdin takes the JSON that Claude Code passes to its status line, with transcript_path.")
    # pathlib would raise for an unknown user.
    tail = Tail(os.path.realpath(os.path.expanduser(given.transcript_path)), lasting=True)  # noqa: PTH111
    tail.update()
    unsaved = Log(claude.DESCRIPTOR.name, given.session_id or "n/a")
    return status_of(min(tail.logs, key=lambda log: log.subagent, default=unsaved), table, announced=_announced(given))


def _announced(given: _Input) -> Announced:
    cache = given.prompt_cache or _Cache()
    if cache.caching_observed is False:
        cache = _Cache()
    ttl = _TTL.fullmatch(cache.ttl or "")
    model = given.model.id if given.model else None
    return Announced(
        model=model and model.removesuffix("[1m]"),
        context_window=given.context_window.context_window_size if given.context_window else None,
        speed={True: "fast", False: "standard", None: None}[given.fast_mode],
        cold=cache.warm is False,
        expires_at=cache.expires_at,
        lifetime=int(ttl[1]) * {"m": 60, "h": 3600}[ttl[2]] if ttl else None,
        tokens=cache.recache_tokens_if_cold,
    )
