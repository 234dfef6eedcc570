"""Write pages and charts to files that work offline."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import altair as alt

from cachelab.charts import display
from cachelab.errors import CachelabError
from cachelab.report import history, render, session

if TYPE_CHECKING:
    from cachelab.history import History
    from cachelab.session import Session

Target = str | PathLike[str]


def save_chart(chart: alt.TopLevelMixin, path: Target) -> Path:
    """Save any Altair chart as interactive `.html` that needs no network, or as `.svg` or `.png`.

    >>> import cachelab
    >>> cachelab.save_chart(cachelab.demo().chart().properties(title="My days"), "days.html").name
    'days.html'
    """
    if not isinstance(chart, alt.TopLevelMixin):
        raise CachelabError(f"Expected an Altair chart, such as session.chart(), but got a {type(chart).__name__}.")
    return _save(path, lambda: render.page("chart.html", "Chart", spec=_whole(chart)), lambda: chart)


def save_session(subject: "Session", path: Target, *, anonymous: bool) -> Path:
    """Save one session's page, or a picture of its trend."""
    return _save(path, lambda: session.page(subject, anonymous=anonymous), subject.chart)


def save_history(subject: "History", path: Target, *, anonymous: bool) -> Path:
    """Save a history's page, or a picture of its days."""
    return _save(path, lambda: history.page(subject, anonymous=anonymous), subject.chart)


def _save(target: Target, page: Callable[[], str], chart: Callable[[], alt.TopLevelMixin]) -> Path:
    path = Path(target).expanduser()
    match path.suffix.lower():
        case ".html":
            render.bundling()  # It runs while the page is made.
            content = page().encode()
        case ".svg":
            content = display.svg(_whole(chart())).encode()
        case ".png":
            content = display.png(_whole(chart()))
        case _:
            raise CachelabError(f"Cannot save {str(path)!r}: end the name in .html, .svg or .png.")
    try:
        path.write_bytes(content)
    except OSError as error:
        raise CachelabError(f"Cannot write {str(path)!r}: {error.strerror}.") from error
    return path


def _whole(chart: alt.TopLevelMixin) -> dict[str, Any]:
    """Give a chart with all its rows inline, as Altair's own `save` does."""
    with alt.data_transformers.enable("default", max_rows=None):
        return chart.to_dict()
