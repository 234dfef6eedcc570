"""Frames as text for people. Each ends with the headline of the history that it is from."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from cachelab.cli.layout import Columns, Row, grouped, table, wrapped
from cachelab.report import covered, headline
from cachelab.text import measures
from cachelab.text.shortening import start_of
from cachelab.text.wording import count, moment, money, plural, rate, share

if TYPE_CHECKING:
    import polars as pl

    from cachelab.history import History

_MAX_SHOWN = 20


def summary(frame: "pl.DataFrame", history: "History") -> None:
    """Print a summary. One by five-hour block also has what matters under a subscription."""
    columns: Columns = {
        "requests": lambda row: count(row["requests"]),
        "hit rate": lambda row: _figure(row, "hit_rate", rate),
        "prompt tokens": lambda row: _figure(row, "prompt_tokens", count),
        "cost": lambda row: _figure(row, "cost", money),
        "misses": lambda row: count(row["misses"] if headline.can_miss(row) else None),
        "miss cost": lambda row: _figure(row, "miss_cost", money) if headline.can_miss(row) else money(None),
    }
    if "version" in frame.columns:
        columns["miss rate"] = lambda row: rate(row["miss_rate"])
    if "block" in frame.columns:
        columns["to misses"] = lambda row: _partial(share(headline.miss_share(row)), row)
        if frame["limit_used"].count():
            columns["limit used"] = headline.limit
    grouped(frame, "requests", {}, columns, history)
    print(closing(history))


def miss_summary(frame: "pl.DataFrame", history: "History") -> None:
    """Print the misses of a summary."""
    columns: Columns = {
        "misses": lambda row: count(row["misses"]),
        "missed tokens": lambda row: count(row["missed_tokens"]),
        "miss cost": lambda row: _figure(row, "miss_cost", money),
    }
    grouped(frame, "requests", {}, columns, history)
    print(closing(history))


def misses(frame: "pl.DataFrame", history: "History") -> None:
    """Print the first misses."""
    sessions = history._selection.of_sessions(covered.loaded(history))["session_id"].to_list()
    words: Columns = {
        "time": lambda row: moment(row["time"], history.scope.tz),
        "session": lambda row: start_of(row["session_id"], sessions, 13),
        "cause": lambda row: row["cause"],
        "evidence": lambda row: f"{row['evidence']}\n{_place(row)}",
    }
    table(frame.head(_MAX_SHOWN), words, {"miss cost": lambda row: money(row["miss_cost"])})
    if (more := frame.height - _MAX_SHOWN) > 0:
        print(f"{more:,} more are left out; --csv and --json have them all, and --by sums them.")
    print(closing(history))


def spend(frame: "pl.DataFrame", history: "History") -> None:
    """Print the parts of the cost that are not zero."""
    columns: Columns = {"cost": lambda row: _partial(money(row["cost"]), row), "share": lambda row: share(row["share"])}
    grouped(frame.remove(cost=0), "part", {"part": lambda row: row["title"]}, columns, history)
    print(closing(history))


def profile(frame: "pl.DataFrame", history: "History") -> None:
    """Print what the prompts cost, and the costliest things in them."""
    shown = frame.head(_MAX_SHOWN)
    words: Columns = {}
    keys = frame.columns[: frame.get_column_index("tokens")]
    if keys and set(keys) <= {"source", "name"}:
        costliest = history.pieces.sort("cost", "tokens", descending=True, nulls_last=True).unique(keys, keep="first")
        shown = shown.join(costliest.select(*keys, "file", "line"), keys, nulls_equal=True, maintain_order="left")
        words = {"costliest piece": _place}
    columns: Columns = {
        "tokens": lambda row: count(row["tokens"]),
        "cost": lambda row: money(row["cost"]) + ("*" if row["partial"] and row["cost"] is not None else ""),
        "share": lambda row: share(row["share"]),
    }
    if frame["cost"].count():
        least = "at least " if frame["partial"].any() else ""
        print(f"The responses' prompts cost {least}{money(float(frame['cost'].sum()))}, which went to these:\n")
    grouped(shown, "tokens", {}, columns, history, words)
    _rest(frame)
    print(closing(history))


def pieces(frame: "pl.DataFrame", history: "History") -> None:
    """Print the first pieces."""
    columns: Columns = {
        "tokens": lambda row: count(row["tokens"]),
        "requests": lambda row: count(row["requests"]),
        "cost": lambda row: _partial(money(row["cost"]), row),
    }
    shown = frame.head(_MAX_SHOWN).select("source", "name", "tokens", "requests", "cost", "unpriced", "file", "line")
    grouped(shown, "tokens", {}, columns, history, {"place": _place})
    _rest(frame)
    print(closing(history))


def _place(row: Row) -> str:
    return f"{row['file']}:{row['line']}"


def _rest(frame: "pl.DataFrame") -> None:
    if (rest := frame[_MAX_SHOWN:]).height:
        together = f", at {money(float(rest['cost'].sum()))} together" if not rest["cost"].has_nulls() else ""
        print(f"{rest.height:,} more are left out{together}; --csv and --json have them all.")


def what_if(frame: "pl.DataFrame", history: "History") -> None:
    """Print what each policy would have changed, and what that assumes."""
    columns: Columns = {
        "change": lambda row: _partial(_change(row["change"]), row) if row["offered"] else "not offered",
        "range": lambda row: f"{_change(row['change_low'])} to {_change(row['change_high'])}" if row["offered"] else "",
    }
    others = frame.remove(policy="recorded").remove(requests=0)
    grouped(others, "policy", {"policy": lambda row: row["title"]}, columns, history)
    for title, assumes in others.remove(offered=0).select("title", "assumes").unique(maintain_order=True).iter_rows():
        print(wrapped(f"{title}: {assumes}", "", "  "))
    print()
    print(closing(history))


def repriced(frame: "pl.DataFrame", history: "History") -> None:
    """Print the cost as recorded and at the other model's prices, and what that does not tell."""
    columns: Columns = {
        "requests": lambda row: count(row["requests"]),
        "cost": lambda row: _figure(row, "cost", money),
        f"at the prices of {frame['priced_as'].max() or 'that model'!s}": lambda row: _figure(
            row, "repriced_cost", money
        ),
        "difference": lambda row: _figure(row, "difference", _change),
    }
    grouped(frame, "requests", {}, columns, history)
    notes = frame["assumes"].head(1).to_list()
    if too_long := int(frame["too_long"].sum()):
        notes.append(f"Its context window is too small for {plural(too_long, 'request')}.")
    print(wrapped(" ".join(notes), "", ""), closing(history), sep="\n\n")


def compare(frame: "pl.DataFrame", history: "History") -> None:
    """Print each measure before and after, with its verdict."""
    figures: Columns = {
        "before": lambda row: measures.side(row, "before"),
        "after": lambda row: measures.side(row, "after"),
        "95% interval of the change": measures.interval,
        "sessions": lambda row: f"{row['sessions_before']:,} and {row['sessions_after']:,}",
    }
    table(frame, {"measure": lambda row: row["title"], "verdict": lambda row: row["verdict"]}, figures)
    if notes := frame["note"].drop_nulls().to_list():
        print(wrapped(max(notes, key=len), "", ""))
    print(closing(history))


def _change(dollars: float | None) -> str:
    return f"+{money(dollars)}" if dollars and dollars > 0 else money(dollars)


def _partial(text: str, row: Row) -> str:
    return f"{text}*" if row["unpriced"] and text != "unknown" else text


def _figure(row: Row, name: str, show: Callable[[Any], str]) -> str:
    known = row[f"known_{name}"]
    return f"{show(known)}*" if row[name] is None and known is not None else show(known)


def closing(history: "History") -> str:
    """Word the headline with which a command ends."""
    return "\n  ".join([repr(history), *how_to_price(history)])


def how_to_price(history: "History") -> list[str]:
    """Name the flag for prices, if any are missing."""
    return ["To give prices, use --prices FILE."] if history.unpriced.remove(reason="counts").height else []
