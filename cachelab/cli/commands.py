"""The commands that report on a history, and keep it."""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from cachelab.cli import tables
from cachelab.cli.options import PRINTING, READING, Flag, Printing, Reading, Several, Source, keys
from cachelab.errors import CachelabError, NoLogsError
from cachelab.report.headline import rate_scope
from cachelab.text.wording import plural, rate


def report(
    *sources: Source,
    output: Annotated[Path, Parameter(alias="-o")] = Path("cachelab.html"),
    anonymous: Flag = False,
    options: Reading = READING,
) -> None:
    """Write one offline page: what to change, why, and in which sessions. With --session, that session's page.

    With no source and no logs, it shows a simulated demo.

    Parameters
    ----------
    output
        The page (.html), or its main chart (.svg, .png).
    anonymous
        Give every name that is not public a pseudonym such as "Project A".
    """
    loading, selecting = options.loading, options.selecting
    try:
        history = loading.load(sources)
    except NoLogsError as error:
        if sources:
            raise
        print(f"{error.reason}\nThis report shows simulated logs instead.", file=sys.stderr)
        history = loading.demo()
    history = replace(selecting, session=None).of(history)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(import_module, "cachelab.report.history")  # Altair comes in while Polars works.
        alone = history.sessions["unavailable"].to_list() == [None] and not (loading.since or loading.until)
    subject = history.session(selecting.session) if alone or selecting.session else history
    path = subject.save(output, anonymous=anonymous)
    print(f"{subject!r}\nWrote {path}")


def stats(
    *sources: Source,
    by: Several = None,
    fail_below: Annotated[float | None, Parameter(validator=validators.Number(gte=0, lte=100))] = None,
    options: Printing = PRINTING,
) -> int:
    """Sum the requests by group: hit rate, tokens, cost and misses.

    Parameters
    ----------
    by
        day (the default), week, month, hour, block, session, or any column of the requests, such as project, label,
        agent, role, version, model, thinking, turn, activity, git_branch, site or cause. A further column of your own
        rows needs --keep if it holds text. Give several with commas.
    fail_below
        Exit with 1 if the hit rate, in percent, is below this or unknown.
    """
    history = options.history(sources)
    options.write(history.summary(keys(by or ["day"])), history, tables.summary)
    if fail_below is None:
        return 0
    total = history.summary([]).row(0, named=True)
    if total["known_hit_rate"] is not None and total["known_hit_rate"] >= fail_below:
        return 0
    print(f"The hit rate must reach {rate(fail_below)}, but is {rate_scope(total, 'request')}.", file=sys.stderr)
    return 1


def misses(*sources: Source, by: Several = None, options: Printing = PRINTING) -> None:
    """List the requests that paid again for their prefix, costliest first, with cause and evidence.

    Parameters
    ----------
    by
        Sum them instead, by cause or by any keys that stats takes.
    """
    history = options.history(sources)
    if by:
        frame, cost, table = history.summary(keys(by)).remove(misses=0), "known_miss_cost", tables.miss_summary
    else:
        frame, cost, table = history.misses, "miss_cost", tables.misses
    options.write(
        frame.sort(cost, "missed_tokens", descending=True, nulls_last=True, maintain_order=True), history, table
    )


def archive(folder: str, /, *sources: Source, options: Reading = READING) -> None:
    """Keep sessions as Parquet, without prompt text, so that they outlive the logs. Run it again to add what is new.

    Parameters
    ----------
    folder
        The archive: a folder or URL, which several machines may share.
    """
    if options.loading.since or options.loading.until:
        raise CachelabError("An archive holds whole sessions, so it takes no --since or --until.")
    added = options.history(sources).archive(folder)
    print(f"Archived {plural(added, 'new or grown session')} in {folder}")
    if added.replaced:
        print(f"Replaced {plural(added.replaced, 'archived row')} that your files have since corrected or deleted")
