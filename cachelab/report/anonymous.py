"""Take project names and paths out of the frames that a page or chart is made from."""

import polars as pl

_PATH = r"""(^|[\s(/"'=])(?:~|\.\.?|[A-Za-z]:)?[/\\][^\s,;)]+"""


def anonymised(frames: dict[str, pl.DataFrame], sessions: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Blank the columns that name projects and files, and hide the paths inside all other text."""
    projects = sorted(sessions["project"].drop_nulls().unique(), key=len, reverse=True)
    # A bare name could be any word, so it is hidden only where a sentence calls it a project.
    hidden = {f"the project {name}": "one project" for name in projects}
    hidden |= {name: "[path]" for name in projects if len(name) > 1 and {"/", "\\"} & set(name)}
    text = pl.col(pl.String).str.replace_many(hidden, leftmost=True) if hidden else pl.col(pl.String)
    blank = pl.when(False).then(pl.col("^(project|file|subject)$")).name.keep()
    return {
        name: frame.with_columns(text.str.replace_all(_PATH, "${1}[path]")).with_columns(blank)
        for name, frame in frames.items()
    }
