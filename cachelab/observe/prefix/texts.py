"""Compare two texts: exactly where one process has both, and by a sketch where it does not."""

import json
import zlib
from collections import Counter
from collections.abc import Callable, Mapping

from cachelab.model.recording import Contrast, Sketch
from cachelab.model.vocabulary import Varying
from cachelab.observe.prefix.varying import varying_at, without_varying
from cachelab.text.shortening import shared_length

LEAST_SHARED = 0.5  # Below this, how much two texts share is of no interest, and is not measured to the end.

_SAMPLES = 64
_SHIFT = 2000  # Characters by which a sample may have moved.
_SENTENCES = 32
_ENDS = 1500  # A sketch looks for times, dates and ids in so many characters at each end. More would take too long.


def contrast(digests: tuple[str, str], old: str, new: str) -> Contrast:
    """Tell where two texts begin to differ, in what, and how much they share.

    >>> seen = contrast(("a", "b"), "It is 9:00. Be brief.", "It is 9:01. Be brief.")
    >>> seen.offset, seen.varying, seen.shared
    (9, 'time', 0.952381)
    """
    offset = shared_length(old, new)
    end = shared_length(old[offset:][::-1], new[offset:][::-1])
    shorter, longer = sorted((old[offset : len(old) - end], new[offset : len(new) - end]), key=len)
    shared = (offset + end + _found(shorter, longer)) / max(len(old), len(new), 1)
    return Contrast(*digests, round(shared, 6), offset, varying_at(old, new, offset), _is_reordered(old, new))


def _found(text: str, other: str) -> float:
    """Estimate the characters of a text that a longer one has in about the same place, from evenly spaced samples."""
    width = min(max(len(text) // _SAMPLES, 6), 32)
    starts = range(0, len(text) - width + 1, max(width, len(text) // _SAMPLES))
    missing, slack = 0, len(other) - len(text)
    for start in starts:
        missing += other.find(text[start : start + width], max(0, start - _SHIFT), start + slack + _SHIFT) < 0
        if missing > (1 - LEAST_SHARED) * len(starts):
            return 0
    return len(text) * (1 - missing / len(starts)) if starts else 0


def _is_reordered(old: str, new: str) -> bool:
    if len(old) != len(new):
        return False
    try:
        return old != new and json.dumps(json.loads(old), sort_keys=True) == json.dumps(json.loads(new), sort_keys=True)
    except (ValueError, RecursionError):
        return False


def sketch(text: str, digest: Callable[[str], str], known: Mapping[str, Sketch]) -> Sketch:
    """Reduce a system prompt to digests. Earlier sketches are `known` by their `steady`, to spare taking a sample."""
    start, end = (_ENDS, len(text) - _ENDS) if len(text) > 2 * _ENDS else (len(text), len(text))
    (head, first), (tail, last) = without_varying(text[:start]), without_varying(text[end:])
    steady = head + text[start:end] + tail
    varying: dict[Varying, str] = {}
    for kind, value in first + last:
        varying[kind] = f"{varying.get(kind, '')} {value}"
    name = digest(steady)
    sentences = known[name].sentences if name in known else _sample(steady, digest)
    return Sketch(name, {kind: digest(values) for kind, values in varying.items()}, sentences)


def _sample(text: str, digest: Callable[[str], str]) -> dict[str, int]:
    """Two texts that share most sentences get nearly the same sample."""
    counts = Counter(text.encode(errors="replace").replace(b". ", b"\n").split(b"\n"))
    chosen = sorted(counts, key=zlib.crc32)[:_SENTENCES]
    return {digest(each.decode())[:8]: len(each) * counts[each] for each in chosen if each}


def shared_by(old: Sketch, new: Sketch) -> float:
    """Estimate the part of two system prompts that is the same, apart from times, dates and ids."""
    common = sum(min(old.sentences[each], new.sentences[each]) for each in old.sentences.keys() & new.sentences.keys())
    return common / max(sum(old.sentences.values()), sum(new.sentences.values()), 1)


def varying_by(old: Sketch, new: Sketch) -> Varying | None:
    """Name the first kind that differs, where two system prompts differ only in times, dates and ids."""
    kinds = [kind for kind, values in old.varying.items() if new.varying.get(kind) != values]
    return kinds[0] if old.steady == new.steady and kinds else None
