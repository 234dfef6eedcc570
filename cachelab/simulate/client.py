"""The real `anthropic` SDK, joined to a simulated provider."""

import json
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from cachelab.errors import CachelabError
from cachelab.simulate.messages import Messages, events

if TYPE_CHECKING:
    import anthropic


def anthropic_client() -> "anthropic.Anthropic":
    """Return a client whose requests never leave this process, and so need no key and cost nothing.

    Its `messages.create` and `messages.stream` give a stock reply. Their usage comes from a cache of the client's own,
    which starts empty, follows `cache_control`, and counts a token for every four characters. Each response says that
    it is simulated, and so does a recording of it.
    """
    try:
        import anthropic
        import httpx2
    except ImportError as error:
        raise CachelabError("The simulated client needs Anthropic's SDK. Run: pip install -U anthropic") from error

    provider = Messages()

    def respond(request: httpx2.Request) -> httpx2.Response:
        if request.url.path != "/v1/messages":
            refusal = {"type": "not_found_error", "message": "Only /v1/messages is simulated."}
            return httpx2.Response(404, json={"type": "error", "error": refusal})
        body = json.loads(request.content)
        response = provider.answer(body, datetime.now(UTC))
        if not body.get("stream"):
            return httpx2.Response(200, json=response)
        stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events(response))
        return httpx2.Response(200, content=stream, headers={"content-type": "text/event-stream"})

    return anthropic.Anthropic(
        api_key="simulated",
        base_url="https://api.anthropic.com",  # It is never reached, and tells a recording whose prices apply.
        http_client=httpx2.Client(transport=httpx2.MockTransport(respond)),
    )
