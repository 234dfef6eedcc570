"""The keys of a usage in Langfuse. Each sender chooses its own, and they are meant not to overlap."""

import re

from cachelab.read.wire import reconcile
from cachelab.read.wire.readings import Given, Includes, Reading, filled_in, hides_thoughts

# Keys in one tuple mean the same.
_READ = ("input_cached_tokens", "input_cache_read", "cache_read_input_tokens", "prompt_cache_hit_tokens")
_WRITE = (
    "input_cache_creation",
    "input_cache_creation_tokens",
    "cache_creation_input_tokens",
    "input_cache_write",
    "input_cache_write_tokens",
    "cache_write_tokens",
)
_SHORT_WRITE = ("input_cache_creation_5m", "input_ephemeral_5m_input_tokens")  # These two are taken out of the write,
_LONG_WRITE = ("input_cache_creation_1h", "input_ephemeral_1h_input_tokens")
_OF_WRITE = ("cache_creation_ephemeral_5m_input_tokens", "cache_creation_ephemeral_1h_input_tokens")  # and these not.
_REASONING = ("output_reasoning_tokens", "output_reasoning")

# Langfuse passes on what it does not recognise, such as a span's attributes, and leaves those tokens in the input.
_READ_IN_INPUT = (
    "prompt_details.cache_read",
    "cache_read.input_tokens",
    "details.cache_read_tokens",
    "cached_content_token_count",
    "num_cached_tokens",
)
_WRITE_IN_INPUT = (
    "prompt_details.cache_write",
    "cache_write.input_tokens",
    "cache_creation.input_tokens",
    "details.cache_write_tokens",
)
_REASONING_PASSED_ON = ("completion_details.reasoning", "reasoning.output_tokens", "reasoning_tokens")
_KNOWN = {*_READ, *_WRITE, *_SHORT_WRITE, *_LONG_WRITE, *_OF_WRITE, *_READ_IN_INPUT, *_WRITE_IN_INPUT}
_UNDERSTOOD = re.compile(
    r"(input|output|total|prompt|completion)(_tokens)?|output_.*|(thoughts|reasoning).*|.*details\..*"
    r"|(accepted|rejected)_prediction_tokens|.*cach.*"  # Those that say cache have a check of their own.
)
_OTHER_INPUT = re.compile(r"input_((audio|image|video|text)(_tokens)?|modality_.*)")
_INCLUDES: dict[tuple[bool, bool], Includes] = {
    (True, True): "both",
    (True, False): "reads",
    (False, True): "writes",
    (False, False): "neither",
}


class Keys:
    """One observation's counts."""

    def __init__(self, usage: dict[str, int]) -> None:
        self.tier = next((tier for tier in ("priority", "flex") if f"input_{tier}" in usage), None)
        self._usage = _without_tier(usage, self.tier) if self.tier else usage

    def _get(self, *names: str) -> int | None:
        return filled_in(*map(self._usage.get, names))

    def reading(self, model: str | None) -> Reading:
        usage = self._usage
        split = (self._get(*_SHORT_WRITE) or 0) + (self._get(*_LONG_WRITE) or 0)
        read, write = self._get(*_READ), (self._get(*_WRITE) or 0) + split
        given = Given(
            input=self._input(),
            read=filled_in(read, self._get(*_READ_IN_INPUT)),
            write=write or self._get(*_WRITE_IN_INPUT),
            output=None,
            total=self._total(),
            unread=reconcile.unread(usage, _KNOWN),
            hides_thoughts=hides_thoughts(model),
        )
        if "prompt_tokens" in usage:  # Langfuse did not unpack it, and dropped the nested counts.
            prompt = None if given.read is None else usage["prompt_tokens"]
            return given._replace(input=prompt, output=usage.get("completion_tokens")).read_as("both")
        if outputs := [count for name, count in usage.items() if name == "output" or name.startswith("output_")]:
            output = sum(outputs) + usage.get("thoughts_token_count", 0)
            other = output - (self._get(*_REASONING) or 0) + (self._get(*_REASONING_PASSED_ON) or 0)
            given = given._replace(output=output, other_output=other)
        return given.read_as(_INCLUDES[not read, not write], "neither")

    def _input(self) -> int | None:
        plain = self._get("input", "input_tokens")
        others = (count for name, count in self._usage.items() if _OTHER_INPUT.fullmatch(name))
        return None if plain is None else plain + sum(others)

    def _total(self) -> int | None:
        """Where the sender gave none, Langfuse adds up every key, even those that are parts of another."""
        total, counted = self._get("total_tokens", "total"), [name for name, count in self._usage.items() if count]
        is_its_sum = total == sum(self._usage[name] for name in counted if name != "total")
        is_understood = all(
            name in _KNOWN or _UNDERSTOOD.fullmatch(name) or _OTHER_INPUT.fullmatch(name) for name in counted
        )
        return None if is_its_sum and is_understood else total

    def reasoning(self) -> int | None:
        return self._get(*_REASONING, *_REASONING_PASSED_ON, "thoughts_token_count") or None

    def one_hour_writes(self) -> int | None:
        is_split = self._get(*_SHORT_WRITE, *_LONG_WRITE, *_OF_WRITE) is not None
        return self._get(*_LONG_WRITE, _OF_WRITE[1]) or 0 if is_split else None


def _without_tier(usage: dict[str, int], tier: str) -> dict[str, int]:
    """LangChain names its keys after the tier. Only those can be trusted, and its input has the writes in it."""
    plain = {name: count for name, count in usage.items() if not name.startswith(("input", "output"))}
    plain |= {name.replace(f"_{tier}", ""): count for name, count in usage.items() if f"put_{tier}" in name}
    return plain | {"input": max(0, plain["input"] - plain.get("input_cache_creation", 0))}
