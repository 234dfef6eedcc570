"""The commands that report on a history, and keep it."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from cachelab.cli.options import Flag, Loading
from cachelab.errors import CachelabError, NoLogsError
from cachelab.text.labels import plural, rate

_DEFAULTS = Loading()
Keys = Annotated[list[str] | None, Parameter(negative=())]


def report(
    *sources: str,
    output: Annotated[Path, Parameter(alias="-o")] = Path("cachelab.html"),
    session: str | None = None,
    anonymous: Flag = False,
    loading: Loading = _DEFAULTS,
) -> None:
    """Write one offline page: what the cache cost, why, and each costly session's Cache view.

    Parameters
    ----------
    sources
        Logs, folders, globs, URLs or archives. By default, every agent's own folder, or else a simulated demo.
    output
        The page (.html), or its main chart (.svg, .png).
    session
        Report on the one session whose id starts like this.
    anonymous
        Leave out project names and paths.
    """
    from cachelab.loading import demo

    try:
        history = loading.load(sources)
    except NoLogsError as error:
        if sources:
            raise
        print(f"{error.reason}\nThis report shows simulated logs instead.", file=sys.stderr)
        history = demo()
    alone = history.sessions["unavailable"].to_list() == [None] and not (loading.since or loading.until)
    subject = history.session(session) if alone or session else history
    path = subject.save(output, anonymous=anonymous)
    print(f"{subject!r}\nWrote {path}")


def stats(
    *sources: str,
    by: Keys = None,
    json: Flag = False,
    csv: Flag = False,
    fail_below: Annotated[float | None, Parameter(validator=validators.Number(gte=0, lte=100))] = None,
    loading: Loading = _DEFAULTS,
) -> int:
    """Sum the requests by group: hit rate, tokens, cost and misses.

    Parameters
    ----------
    sources
        Logs, folders, globs, URLs or archives. By default, every agent's own folder.
    by
        day (the default), week, month, session, project, model, provider, agent, version, turn, kind or cause.
        Give several with commas.
    json
        Print a JSON list with every column.
    csv
        Print CSV with every column.
    fail_below
        Exit with 1 if the hit rate, in percent, is below this or unknown.
    """
    from cachelab.cli import output
    from cachelab.text.headline import rate_scope

    write = output.writer(json, csv, output.summary_table)
    history = loading.load(sources)
    write(history.summary(_keys(by or ["day"])), history)
    if fail_below is None:
        return 0
    total = history.summary([]).row(0, named=True)
    if total["known_hit_rate"] is not None and total["known_hit_rate"] >= fail_below:
        return 0
    print(f"The hit rate must reach {rate(fail_below)}, but is {rate_scope(total, 'request')}.", file=sys.stderr)
    return 1


def misses(*sources: str, by: Keys = None, json: Flag = False, csv: Flag = False, loading: Loading = _DEFAULTS) -> None:
    """List the requests that paid again for their prefix, costliest first, with cause and evidence.

    Parameters
    ----------
    sources
        Logs, folders, globs, URLs or archives. By default, every agent's own folder.
    by
        Sum them instead, by cause or by any keys that stats takes.
    json
        Print a JSON list with every miss and column.
    csv
        Print CSV with every miss and column.
    """
    from cachelab.cli import output

    write = output.writer(json, csv, output.miss_summary_table if by else output.miss_table)
    history = loading.load(sources)
    frame = history.summary(_keys(by)).remove(misses=0) if by else history.misses
    cost = "known_miss_cost" if by else "miss_cost"
    write(frame.sort(cost, "missed_tokens", descending=True, nulls_last=True, maintain_order=True), history)


def _keys(by: list[str]) -> list[str]:
    return [key.strip() for keys in by for key in keys.split(",")]


def archive(folder: str, /, *sources: str, loading: Loading = _DEFAULTS) -> None:
    """Keep sessions as Parquet, without prompt text, so that they outlive the logs. Run it again to add what is new.

    Parameters
    ----------
    folder
        The archive: a folder or URL, which several machines may share.
    sources
        Logs, folders, globs, URLs or archives. By default, every agent's own folder.
    """
    if loading.since or loading.until:
        raise CachelabError("An archive holds whole sessions, so it takes no --since or --until.")
    added = loading.load(sources).archive(folder)
    print(f"Archived {plural(added, 'new or grown session')} in {folder}")
