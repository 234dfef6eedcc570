"""Notice the calls to a model that we cannot record, so that a recording never seems whole when it is not."""

import re
from contextlib import suppress
from urllib.parse import urlsplit

from cachelab.observe.recorder import exchange

_OTHER_APIS = {
    "Google's Interactions API": re.compile(r"/v1\w*/(projects/[^/]+/locations/[^/]+/)?interactions(:\w+)?$"),
    "Bedrock's Converse API": re.compile(r"/model/.+/converse(-stream)?$"),
    "OpenAI's compaction": re.compile(r"/responses/compact$"),
}


def parts(url: object) -> tuple[str, str]:
    """Return the host and the path of a URL. A wrong one is for the library to refuse."""
    with suppress(ValueError):
        split = urlsplit(str(url))
        return split.hostname or "", split.path
    return "", ""


def check_post(host: str, path: str) -> None:
    for name, pattern in _OTHER_APIS.items():
        if pattern.search(path):
            exchange.miss(f"The program used {name}, whose calls are not recorded.")
