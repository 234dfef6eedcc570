"""Make the titles of findings differ, by no more words than that takes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import zip_longest


def distinct(titles: Mapping[str, str], apart: Mapping[str, Sequence[str | None]]) -> dict[str, str]:
    """Add to equal titles those of the words in `apart` that differ, until the titles do. Both go by a finding's id.

    >>> distinct({"a": "Expired", "b": "Expired"}, {"a": ["Pi", "main", "shop"], "b": ["Pi", "subagents", "blog"]})
    {'a': 'Expired (main)', 'b': 'Expired (subagents)'}
    """
    added: dict[str, tuple[str, ...]] = dict.fromkeys(titles, ())
    for words in (*zip_longest(*(apart[name] for name in titles)), tuple(titles)):
        alike: dict[tuple[str, ...], dict[str, str | None]] = defaultdict(dict)
        for name, word in zip(titles, words, strict=True):
            alike[titles[name], *added[name]][name] = word
        for group in alike.values():
            if len(set(group.values())) > 1:
                added |= {name: (*added[name], word) for name, word in group.items() if word}
    return {name: f"{title} ({', '.join(added[name])})" if added[name] else title for name, title in titles.items()}
