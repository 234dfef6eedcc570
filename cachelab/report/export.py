"""Write pages and charts to files that work offline."""

import errno
import os
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from cachelab.errors import CachelabError
from cachelab.report import render, vega
from cachelab.store import disk

if TYPE_CHECKING:
    import altair as alt

Target = str | PathLike[str]


def save_chart(chart: "alt.TopLevelMixin", path: Target) -> Path:
    """Save any Altair chart as interactive `.html` that needs no network, or as `.svg` or `.png`.

    Its Polars frames can be of any length. A `Duration` is drawn in seconds.

    >>> import cachelab
    >>> cachelab.save_chart(cachelab.demo().chart().properties(title="My days"), "days.html").name
    'days.html'
    """
    import altair as alt

    from cachelab.charts.display import standalone

    if not isinstance(chart, alt.TopLevelMixin):
        raise CachelabError(f"Expected an Altair chart, such as session.chart(), but got a {type(chart).__name__}.")
    return save(path, lambda: render.page("chart.html", "Chart", spec=standalone(chart)), lambda: chart, cache=True)


def save(
    target: Target,
    page: Callable[[], str],
    chart: "Callable[[], alt.TopLevelMixin]",
    *,
    cache: bool,
    anonymous: bool = False,
) -> Path:
    """Write the page or a picture of the chart, as the suffix asks. With `cache`, the packed Vega is kept."""
    path = Path(target).expanduser()
    match path.suffix.lower():
        case ".html":
            vega.packing()  # It runs while the page is made.
            content = page().encode()
            if cache:
                vega.keep()
        case ".svg" | ".png" as suffix:
            from cachelab.charts import display

            spec = display.standalone(chart())
            if anonymous:
                spec["title"]["subtitle"].append("This picture is anonymous: it shows only public names.")
            content = display.svg(spec).encode() if suffix == ".svg" else display.png(spec)
        case _:
            raise CachelabError(f"Cannot save {str(path)!r}: end the name in .html, .svg or .png.")
    try:
        _write(path, content)
    except OSError as error:
        raise CachelabError(f"Cannot write {str(path)!r}: {error.strerror}.") from error
    return path


def _write(path: Path, content: bytes) -> None:
    """Replace a file only once all of the new one is written, keeping its permissions and any link to it."""
    if not path.exists():
        disk.replace(path.resolve(), content, mode=0o666, durable=True)
    elif not path.is_file():  # Such as a pipe, which is to be written to and not replaced.
        path.write_bytes(content)
    elif os.access(path, os.W_OK):
        disk.replace(path.resolve(), content, mode=path.stat().st_mode & 0o777, durable=True)
    else:
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
