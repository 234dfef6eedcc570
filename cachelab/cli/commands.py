"""The commands that report on a history, and keep it."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from cachelab.cli import tables
from cachelab.cli.options import Flag, Loading, Selecting, Several, keys
from cachelab.cli.output import writer
from cachelab.errors import CachelabError, NoLogsError
from cachelab.report.headline import rate_scope
from cachelab.text.wording import plural, rate

_DEFAULTS, _ALL = Loading(), Selecting()


def report(
    *sources: str,
    output: Annotated[Path, Parameter(alias="-o")] = Path("cachelab.html"),
    anonymous: Flag = False,
    selecting: Selecting = _ALL,
    loading: Loading = _DEFAULTS,
) -> None:
    """Write one offline page: what to change, why, and in which sessions. With --session, that session's page.

    Parameters
    ----------
    sources
        Logs, folders, globs, URLs or archives, each with LABEL= before it if you like.
        By default, every agent's own folder, or else a simulated demo.
    output
        The page (.html), or its main chart (.svg, .png).
    anonymous
        Give projects, labels, sessions and files pseudonyms such as "Project A".
    """
    try:
        history = loading.load(sources)
    except NoLogsError as error:
        if sources:
            raise
        print(f"{error.reason}\nThis report shows simulated logs instead.", file=sys.stderr)
        history = loading.demo()
    history = replace(selecting, session=None).of(history)
    alone = history.sessions["unavailable"].to_list() == [None] and not (loading.since or loading.until)
    subject = history.session(selecting.session) if alone or selecting.session else history
    path = subject.save(output, anonymous=anonymous)
    print(f"{subject!r}\nWrote {path}")


def stats(
    *sources: str,
    by: Several = None,
    json: Flag = False,
    csv: Flag = False,
    fail_below: Annotated[float | None, Parameter(validator=validators.Number(gte=0, lte=100))] = None,
    selecting: Selecting = _ALL,
    loading: Loading = _DEFAULTS,
) -> int:
    """Sum the requests by group: hit rate, tokens, cost and misses.

    Parameters
    ----------
    sources
        Logs, folders, globs, URLs or archives, each with LABEL= before it if you like.
        By default, every agent's own folder.
    by
        day (the default), week, month, hour, block, session, project, label, agent, role, version, provider, model,
        base_model, variant, turn, kind, cause, break_at, trigger, or a further column of your own rows.
        Give several with commas.
    json
        Print a JSON list with every column.
    csv
        Print CSV with every column.
    fail_below
        Exit with 1 if the hit rate, in percent, is below this or unknown.
    """
    write = writer(json, csv, tables.summary)
    history = selecting.of(loading.load(sources))
    write(history.summary(keys(by or ["day"])), history)
    if fail_below is None:
        return 0
    total = history.summary([]).row(0, named=True)
    if total["known_hit_rate"] is not None and total["known_hit_rate"] >= fail_below:
        return 0
    print(f"The hit rate must reach {rate(fail_below)}, but is {rate_scope(total, 'request')}.", file=sys.stderr)
    return 1


def misses(
    *sources: str,
    by: Several = None,
    json: Flag = False,
    csv: Flag = False,
    selecting: Selecting = _ALL,
    loading: Loading = _DEFAULTS,
) -> None:
    """List the requests that paid again for their prefix, costliest first, with cause and evidence.

    Parameters
    ----------
    sources
        Logs, folders, globs, URLs or archives, each with LABEL= before it if you like.
        By default, every agent's own folder.
    by
        Sum them instead, by cause or by any keys that stats takes.
    json
        Print a JSON list with every miss and column.
    csv
        Print CSV with every miss and column.
    """
    write = writer(json, csv, tables.miss_summary if by else tables.misses)
    history = selecting.of(loading.load(sources))
    frame = history.summary(keys(by)).remove(misses=0) if by else history.misses
    cost = "known_miss_cost" if by else "miss_cost"
    write(frame.sort(cost, "missed_tokens", descending=True, nulls_last=True, maintain_order=True), history)


def archive(folder: str, /, *sources: str, selecting: Selecting = _ALL, loading: Loading = _DEFAULTS) -> None:
    """Keep sessions as Parquet, without prompt text, so that they outlive the logs. Run it again to add what is new.

    Parameters
    ----------
    folder
        The archive: a folder or URL, which several machines may share.
    sources
        Logs, folders, globs, URLs or archives, each with LABEL= before it if you like.
        By default, every agent's own folder.
    """
    if loading.since or loading.until:
        raise CachelabError("An archive holds whole sessions, so it takes no --since or --until.")
    added = selecting.of(loading.load(sources)).archive(folder)
    print(f"Archived {plural(added, 'new or grown session')} in {folder}")
