"""What a program that calls Anthropic itself can change, however it logs its usage."""

from cachelab.model.settings import Model, Place, Setting

# A one-hour breakpoint after a five-minute one is refused, so all must change together.
_EVERY = Place(
    "every cache breakpoint of your requests to Anthropic",
    "code",
    "Change those on the tools and the system prompt too.",
)
_LAST = Place("the last block that your next request to Anthropic repeats", "code")
_FIVE_MINUTES = {"type": "ephemeral"}


def _is_anthropics(model: Model) -> bool:
    return model.is_claude and model.provider in (None, "anthropic")


SETTINGS = tuple(
    Setting(subject=subject, place=place, values={"cache_control": control}, reaches=_is_anthropics)
    for subject, place, control in (
        ("retention_1h", _EVERY, _FIVE_MINUTES | {"ttl": "1h"}),
        ("retention_5m", _EVERY, _FIVE_MINUTES),
        ("never_cached", _LAST, _FIVE_MINUTES),
    )
)
