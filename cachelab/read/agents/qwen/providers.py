"""Name who served a request of Qwen Code. Its `auth_type` mostly names a protocol, which many providers speak."""

import re

_LOGINS: dict[str | None, str] = {"qwen-oauth": "alibaba", "gemini": "google", "vertex-ai": "google-vertex"}
_HOSTS = {
    "aliyuncs.com": "alibaba",
    "anthropic.com": "anthropic",
    "bigmodel.cn": "zhipuai",
    "cerebras.ai": "cerebras",
    "deepseek.com": "deepseek",
    "fireworks.ai": "fireworks",
    "generativelanguage.googleapis.com": "google",
    "groq.com": "groq",
    "minimax.io": "minimax",
    "mistral.ai": "mistral",
    "moonshot.ai": "moonshotai",
    "moonshot.cn": "moonshotai",
    "novita.ai": "novita",
    "openai.azure.com": "azure",
    "openai.com": "openai",
    "openrouter.ai": "openrouter",
    "together.xyz": "together",
    "x.ai": "x-ai",
    "z.ai": "zai",
}
# The names that makers give their models in their own APIs. A gateway's have a slash, and a local one's a colon.
_MAKERS = {
    r"qwen[\w.-]*-(plus|max|flash|turbo)|(coder|vision)-model": "alibaba",
    r"claude-": "anthropic",
    r"deepseek-(chat|reasoner|v\d)": "deepseek",
    r"gemini-": "google",
    r"glm-": "zai",
    r"gpt-\d|o[134]\b": "openai",
    r"grok-": "x-ai",
    r"kimi-|moonshot-": "moonshotai",
    r"minimax-": "minimax",
}
_HOST = re.compile(r"\w+://(?:[^/@]*@)?([^/:?#]*)")


def provider(auth_type: str | None, model: str | None, url: str | None) -> str | None:
    """Go by the address where the log has one, else by the login, else by the model's name.

    >>> provider("openai", "kimi-k2.5", None), provider("openai", "kimi-k2.5", "http://localhost:8080/v1")
    ('moonshotai', None)
    """
    if address := _HOST.match(url or ""):
        host = f".{address[1].lower()}"
        return next((name for domain, name in _HOSTS.items() if host.endswith(f".{domain}")), _LOGINS.get(auth_type))
    if auth_type in _LOGINS or not model or "/" in model or ":" in model:
        return _LOGINS.get(auth_type)
    return next((maker for pattern, maker in _MAKERS.items() if re.match(pattern, model.lower())), None)
