"""How a provider answers a prompt: what it bills as read, written and plain input."""

import random
from datetime import datetime, timedelta

from cachelab.simulate.cache import Cache, Prompt
from cachelab.simulate.programs import Program
from cachelab.simulate.steps import Call

_FRAMING = 3  # Tokens that Anthropic bills after the last breakpoint.
_STEP = 128  # OpenAI rounds reads down to this.


class Provider:
    """A provider as one conversation sees it. `expiry` is when it will lose the latest prompt in its cache."""

    def __init__(self, program: Program, seed: str, now: datetime, *, one_hour: bool) -> None:
        self._name, self._luck = program.provider, random.Random(seed)
        self._one_hour = one_hour and self._name == "anthropic"
        self._minutes = (60, 60) if self._one_hour else program.minutes
        self.lifetime = timedelta(minutes=min(self._minutes))  # What a client can count on.
        self.cache = Cache(automatic=self._name == "openai", minimum=program.minimum)
        self.expiry = now

    def send(
        self, model: str, prompt: Prompt, now: datetime, output: int, *, write: bool = True, astray: bool = False
    ) -> Call:
        """Bill a request. One that goes `astray` reaches a server with an empty cache, which is not met again."""
        tokens = sum(size for _, size in prompt)
        lifetime = timedelta(minutes=self._luck.uniform(*self._minutes))
        if astray:
            read, written = 0, tokens
        else:
            read, written = self.cache.send(model, prompt, now, lifetime=lifetime, write=write)
            self.expiry = now + lifetime
        if self._name == "anthropic":
            plain = tokens - read - written + _FRAMING
            return Call(now, model, input=plain, read=read, write=written, output=output, one_hour=self._one_hour)
        read = read // _STEP * _STEP if self._name == "openai" else 0
        return Call(now, model, input=tokens - read, read=read, write=0, output=output)
