"""Gather what a recording needs of an answer, whether it comes whole or as a stream. Any value may be malformed."""

from io import StringIO
from typing import Any

from cachelab.model.recording import Api
from cachelab.observe.recorder.events import DONE

MAX_TEXT = 2**20  # Characters. A longer answer gets no mark.


class Answer:
    """An answer so far."""

    def __init__(self) -> None:
        self.body: dict[str, Any] = {}  # As it would be without streaming, and with no count that is not final.
        self.call_id: str | None = None  # Of its first tool call.
        self.is_finished = False  # The model ended its turn.
        self.is_over = False  # Nothing more will come.
        self.has_failed = False
        self._text = StringIO()

    def text(self) -> str | None:
        """Return its text, or None if that was too long to hold."""
        return self._text.getvalue() if self._text.tell() <= MAX_TEXT else None

    def add(self, document: Any, is_stream: bool) -> None:
        if not isinstance(document, dict):
            return
        if document is DONE:
            self.is_finished = self.is_over = True
        elif document.get("error") or document.get("type") == "error":
            self.has_failed = True
        if is_stream:
            self._add_event(document)
        else:
            self._add_whole(document)
            self.is_finished = True

    def _add_whole(self, body: dict[str, Any]) -> None:
        raise NotImplementedError

    def _add_event(self, event: dict[str, Any]) -> None:
        raise NotImplementedError

    def _say(self, text: Any) -> None:
        if isinstance(text, str) and self._text.tell() <= MAX_TEXT:
            self._text.write(text)

    def _call(self, call_id: Any) -> None:
        if isinstance(call_id, str):
            self.call_id = self.call_id or call_id


class _Messages(Answer):
    def __init__(self) -> None:
        super().__init__()
        self._early: dict[str, Any] = {}  # The usage that a stream started with.

    def _add_whole(self, body: dict[str, Any]) -> None:
        self.body = body
        for block in _objects(body.get("content")):
            self._add_block(block)

    def _add_block(self, block: dict[str, Any]) -> None:
        if block.get("type") in ("text", "text_delta"):
            self._say(block.get("text"))
        elif block.get("type") == "tool_use":
            self._call(block.get("id"))

    def _add_event(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "message_start", "message": dict(message)}:
                self._add_whole(message)
                usage = {name: count for name, count in _given(message.get("usage")).items() if name != "output_tokens"}
                # Gateways start with zeros, and give the counts at the end.
                is_counted = any(count for name, count in usage.items() if name.endswith("input_tokens"))
                self._early, self.body["usage"] = usage, usage if is_counted else None
            case {"content_block": dict(block)} | {"type": "content_block_delta", "delta": dict(block)}:
                self._add_block(block)
            case {"type": "message_delta"}:
                self.is_finished = True
                if usage := _given(event.get("usage")):
                    self.body["usage"] = (self.body.get("usage") or self._early) | usage
                if diagnostics := event.get("diagnostics") or _given(event.get("delta")).get("diagnostics"):
                    self.body["diagnostics"] = diagnostics
            case {"type": "message_stop"}:
                self.is_finished = self.is_over = True


class _Chat(Answer):
    def _add_whole(self, body: dict[str, Any]) -> None:
        self.body = body
        self._add_choices(body, "message")

    def _add_event(self, event: dict[str, Any]) -> None:
        self._add_choices(event, "delta")
        self.body |= {name: event[name] for name in _CHUNK_FIELDS if event.get(name)}
        # Some servers count up in every chunk.
        if event.get("usage") and (self.is_finished or not event.get("choices")):
            self.body["usage"] = event["usage"]

    def _add_choices(self, body: dict[str, Any], field: str) -> None:
        for choice in _objects(body.get("choices")):
            if not choice.get("index"):
                message = _given(choice.get(field))
                self._say(message.get("content"))
                for part in _objects(message.get("content")):
                    self._say(part.get("text"))
                for call in _objects(message.get("tool_calls")):
                    self._call(call.get("id"))
                self.is_finished |= bool(choice.get("finish_reason"))


class _Responses(Answer):
    def _add_whole(self, body: dict[str, Any]) -> None:
        self.body = body
        for item in _objects(body.get("output")):
            self._add_item(item)

    def _add_item(self, item: dict[str, Any]) -> None:
        self._call(item.get("call_id"))
        if item.get("type") == "message":
            for part in _objects(item.get("content")):
                self._say(part.get("text"))

    def _add_event(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "response.output_text.delta"}:
                self._say(event.get("delta"))
            case {"type": "response.output_item.added" | "response.output_item.done", "item": dict(item)}:
                self._call(item.get("call_id"))
            case {"type": "response.completed" | "response.incomplete" | "response.failed", "response": dict(body)}:
                if body.get("output"):
                    self._text = StringIO()
                self._add_whole(body)
                self.is_finished = self.is_over = True
                self.has_failed |= event["type"] == "response.failed"
            case {"response": dict(body)}:
                self.body = body | {"usage": None}


class _Gemini(Answer):
    def _add_whole(self, body: dict[str, Any]) -> None:
        self._add_event(body)
        self.body = body

    def _add_event(self, event: dict[str, Any]) -> None:
        for candidate in _objects(event.get("candidates")):
            if not candidate.get("index"):
                for part in _objects(_given(candidate.get("content")).get("parts")):
                    self._say(None if part.get("thought") else part.get("text"))
                    self._call(_given(part.get("functionCall")).get("name"))
                self.is_finished |= bool(candidate.get("finishReason"))
        self.is_finished |= "blockReason" in _given(event.get("promptFeedback"))
        self.body |= {name: event[name] for name in ("responseId", "modelVersion", "simulated") if name in event}
        # An early chunk can lack the cached tokens, and Gemini's absent count means 0.
        if self.is_finished and event.get("usageMetadata"):
            self.body["usageMetadata"] = event["usageMetadata"]


_CHUNK_FIELDS = ("id", "model", "service_tier", "prompt_cache_options", "prompt_cache_diagnostics", "simulated")
ANSWERS: dict[Api, type[Answer]] = {"messages": _Messages, "chat": _Chat, "responses": _Responses, "gemini": _Gemini}


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _given(value: Any) -> dict[str, Any]:
    return {name: item for name, item in value.items() if item is not None} if isinstance(value, dict) else {}
