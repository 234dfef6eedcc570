"""A caller's mistake raises one of these. Bad data never does: it goes into `problems`."""

MISTAKE = 2  # The exit code of a command that was called wrongly.


class CachelabError(Exception):
    """Something was asked for that cannot be done; the message says what arrived and how to fix it.

    >>> import cachelab
    >>> try:
    ...     cachelab.load(tz="Mars")
    ... except CachelabError as error:
    ...     print(error)
    Unknown time zone 'Mars'. Use a name such as 'UTC' or 'Europe/Paris'.
    """


class NoLogsError(CachelabError):
    """The sources hold no agent log.

    >>> import cachelab
    >>> try:
    ...     history = cachelab.load(".")
    ... except NoLogsError:
    ...     history = cachelab.demo()
    >>> history.simulated
    True
    """

    def __init__(self, reason: str = "", hint: str = "") -> None:
        super().__init__(f"{reason} {hint}".strip())
        self.reason = reason
