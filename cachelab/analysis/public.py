"""The names that an anonymous page may show. A kind of name that is not here has no public ones."""

import re
from collections.abc import Callable

from cachelab.model import built_in
from cachelab.providers.names import VARIANT_SUFFIX
from cachelab.providers.public import is_public_model, is_public_provider

RELEASE = r"v?\d{1,4}(\.\d{1,4}){0,2}"  # Four numbers can be an IP address.

_SECTIONS = "content|preamble|tools|rules|docs|project_context|skills|model|cwd"
_SERVICES = "standard|default|auto|normal|global|not_available|scale|offpeak|provisioned_throughput"
_REASONS = "|".join(
    [
        "unavailable|previous_message_not_found|context_compacted",
        "(model|tools|input|prompt_cache_key|text_format|reasoning_effort|verbosity|service_tier)_changed",
    ]
)
_PARTS = "|".join(
    [
        r"(tools|system|messages)\[\d{1,16}\]",
        "model|speed|thinking|tool_choice|citations|prompt_cache_key|service_tier|parallel_tool_calls|cachedContent",
        r"(output_config\.|reasoning[._])effort|(output_config\.|output_|response_|text\.)format|(text\.)?verbosity",
    ]
)


def _is_service(name: str) -> bool:
    return all(re.fullmatch(_SERVICES, part) or VARIANT_SUFFIX.fullmatch(f"-{part}") for part in name.split("+"))


_PUBLIC: dict[str, Callable[[str], object]] = {
    "Model": is_public_model,
    "Provider": is_public_provider,
    "Variant": _is_service,
    "Version": re.compile(rf"{RELEASE}(-(alpha|beta|rc|preview)(\.?\d{{1,4}})?)?").fullmatch,
    "Thinking": re.compile("off|on|none|auto|default|adaptive|minimal|low|medium|high|xhigh|max").fullmatch,
    "Mode": re.compile("standard|default|normal|fast|plan").fullmatch,
    "Tool": lambda name: name in built_in.TOOLS,
    "Server": lambda name: name in built_in.SERVERS,
    "Skill": lambda name: name in built_in.SKILLS,
    "Subagent type": lambda name: name in built_in.SUBAGENT_TYPES,
    "Injection": lambda name: name in built_in.INJECTIONS,
    "Section": re.compile(_SECTIONS).fullmatch,
    "Part": re.compile(_PARTS).fullmatch,
    "Reason": re.compile(_REASONS).fullmatch,
    "Entry": re.compile(r"[LRE]\d{1,8}").fullmatch,  # Readers make these of a line's number.
}


def is_public(kind: str, name: str) -> bool:
    """Tell whether a whole name is on the list for its kind.

    >>> is_public("Version", "2.1.7"), is_public("Version", "2.1.7-acme"), is_public("Git branch", "main")
    (True, False, False)
    """
    return kind in _PUBLIC and bool(_PUBLIC[kind](name))
