import pytest

from cachelab.text.cleaning import printable

STARTS = "sk- pk_ rk_ ghp_ github_pat_ glpat- xoxb- AIza gsk_ hf_ npm_ xai- AKIA ASIA eyJ12345678."


@pytest.mark.parametrize("start", [*STARTS.split(), "Bearer ", "bearer "])
def test_every_kind_of_key_is_redacted(start):
    key = start + "A1" * (8 if start.endswith("IA") else 10)
    assert printable(f"/app/{key} x") == "/app/[redacted] x"
