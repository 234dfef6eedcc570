"""Compare requests in the process that sends them, where their texts are at hand. No text leaves its memory."""

import os
import sys
from collections import OrderedDict
from collections.abc import Callable, Sequence

from cachelab.model.recording import Break, Comparison, Contrast, Request, Sketch
from cachelab.observe.prefix.baselines import Baselines
from cachelab.observe.prefix.kinship import system_of
from cachelab.observe.prefix.texts import contrast, sketch

MAX_BYTES = 64 * 2**20  # Of texts. A break against one that was forgotten has no offset.
_OVERHEAD = 200  # Bytes that it takes to keep one.
_SKETCHES = 1024
_AROUND = 40  # Characters on each side of a break, in an excerpt.


class Comparer:
    """Give each request what a load needs to compare it as this process can."""

    def __init__(self, digest: Callable[[str], str]) -> None:
        self._digest, self._baselines = digest, Baselines()
        self._process = os.urandom(4).hex()
        self._texts: OrderedDict[str, str] = OrderedDict()  # By digest, the one used last at the end.
        self._room = MAX_BYTES
        self._sketches: OrderedDict[str, Sketch] = OrderedDict()  # By the prompt's digest, and by their `steady`.

    def see(self, request: Request, texts: Sequence[str]) -> Comparison | None:
        """Compare a request with its baseline, and fill in its `process`, `sketch` and `contrasts`."""
        blocks = list(zip(request.outline.blocks, texts, strict=True))
        for block, text in blocks:
            self._keep(block.digest, text)
        request.process = f"{self._process}.{os.getpid()}"
        if system := system_of(request):
            self._keep(system, "\n".join(text for block, text in blocks if block.level == "system"))
            request.sketch = self._sketch(system)
        seen: dict[tuple[str, str], Contrast] = {}

        def contrasts(old: str, new: str) -> Contrast | None:
            if (old, new) not in seen and old in self._texts and new in self._texts:
                seen[old, new] = contrast((old, new), self._texts[old], self._texts[new])
            return seen.get((old, new))

        comparison = self._baselines.add(request, contrasts)
        request.contrasts = list(seen.values())
        while self._room < 0:
            self._room += _size(self._texts.popitem(last=False)[1])
        return comparison

    def answered(self, request: Request) -> None:
        """Note the `reply` and the `response` that a request has got."""
        self._baselines.answered(request)

    def excerpts(self, broken: Break) -> tuple[str, str] | None:
        """Return the old and the new text around a break, if one text took another's place and both are still kept."""
        if broken.digests is None or broken.offset is None or not all(each in self._texts for each in broken.digests):
            return None
        old, new = (
            self._texts[each][max(0, broken.offset - _AROUND) : broken.offset + _AROUND] for each in broken.digests
        )
        return old, new

    def _keep(self, digest: str, text: str) -> None:
        if digest in self._texts:
            self._texts.move_to_end(digest)
        else:
            self._texts[digest] = text
            self._room -= _size(text)

    def _sketch(self, system: str) -> Sketch:
        if (found := self._sketches.get(system)) is None:
            found = sketch(self._texts[system], self._digest, self._sketches)
            self._sketches[system] = self._sketches[found.steady] = found
            while len(self._sketches) > _SKETCHES:
                self._sketches.popitem(last=False)
        return found


def _size(text: str) -> int:
    return sys.getsizeof(text) + _OVERHEAD
