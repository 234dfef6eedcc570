"""A caller's mistake raises one of these. Bad data never does: it goes into `problems`."""


class CachelabError(Exception):
    """Something was asked for that cannot be done; the message says what arrived and how to fix it."""


class NoLogsError(CachelabError):
    """The sources hold no agent log."""

    def __init__(self, reason: str = "", hint: str = "") -> None:
        super().__init__(f"{reason} {hint}".strip())
        self.reason = reason
