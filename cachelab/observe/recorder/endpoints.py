"""Tell the calls to a model from all other traffic."""

import re
from typing import Any, NamedTuple
from urllib.parse import unquote

from cachelab.model.recording import Api
from cachelab.text.cleaning import clean

# Azure, Vertex and Bedrock have the model in the path.
_PATHS: dict[Api, re.Pattern[str]] = {
    "messages": re.compile(
        r"/v1/messages/?$"
        r"|/publishers/anthropic/models/(?!count-tokens)([^/:]+):(?:rawPredict|streamRawPredict)$"
        r"|/model/(.+)/invoke(?:-with-response-stream)?$"
    ),
    "chat": re.compile(r"(?:/deployments/([^/]+))?/chat/completions/?$"),
    "responses": re.compile(r"/responses/?$"),
    "gemini": re.compile(r"(?:/(?:models|tunedModels)/([^/:]+))?:(?:generateContent|streamGenerateContent)$"),
}
_FIELDS: dict[Api, tuple[str, ...]] = {
    "messages": ("messages",),
    "chat": ("messages",),
    "responses": ("model", "input", "prompt"),
    "gemini": ("contents",),
}
_HOSTS = {
    "anthropic": r"api\.anthropic\.com|claude\.googleapis\.com|aws-external-anthropic\.[\w-]+\.api\.aws",
    "openai": r"([\w-]+\.)*api\.openai\.com",
    "google": r"(generativelanguage|([\w-]+-)?aiplatform)(\.[\w-]+)*\.googleapis\.com",
    "azure": r"[\w-]+\.(openai|cognitiveservices|services\.ai)\.azure\.com",
    "amazon-bedrock": r"bedrock-runtime(-fips)?\.[\w-]+\.amazonaws\.com|bedrock-mantle\.[\w-]+\.api\.aws",
    "openrouter": r"openrouter\.ai",
    "deepseek": r"api\.deepseek\.com",
    "x-ai": r"api\.x\.ai",
    "mistral": r"api\.mistral\.ai",
    "groq": r"api\.groq\.com",
    "cerebras": r"api\.cerebras\.ai",
    "fireworks": r"api\.fireworks\.ai",
    "together": r"api\.together\.(xyz|ai)",
    "moonshotai": r"api\.moonshot\.ai",
}


class Endpoint(NamedTuple):
    api: Api
    provider: str | None
    model: str | None  # As the path has it.

    def takes(self, body: Any) -> bool:
        """Tell whether a body is one of this API. Other services have such paths too."""
        return isinstance(body, dict) and any(name in body for name in _FIELDS[self.api])

    def model_of(self, body: dict[str, Any]) -> str | None:
        return named if isinstance(named := body.get("model"), str) and named else self.model


def endpoint(host: str, path: str) -> Endpoint | None:
    """Return what a POST calls, if that is one of the four APIs.

    >>> endpoint("generativelanguage.googleapis.com", "/v1beta/models/gemini-2.5-pro:generateContent")
    Endpoint(api='gemini', provider='google', model='gemini-2.5-pro')
    """
    for api, pattern in _PATHS.items():
        if found := pattern.search(path):
            provider = next((name for name, hosts in _HOSTS.items() if re.fullmatch(hosts, host)), None)
            return Endpoint(api, provider, next(map(unquote, filter(None, found.groups())), None))
    return None


def model_name(model: str) -> str:
    """Make a model's name safe to keep. One that is a file, a URL or an ARN also says where the model is.

    >>> model_name("anthropic/claude-opus-5"), model_name("/home/ann/tiny.gguf")
    ('anthropic/claude-opus-5', 'tiny.gguf')
    """
    is_place = re.match(r"[/\\~]|arn:|projects/|\w+:[/\\]", model)
    return clean(re.split(r"[/\\]", model.rstrip("/\\"))[-1] if is_place else model)
