"""One sound sample of every format, for the damage and leak tests. A new format is one line here.

Each function takes the session's name, which has a default, and puts `samples.TEXT` into every free-text field.
Samples of different names share no request.
"""

import json

from tests.read import samples


def _opencode(name="ses_a"):
    return samples.opencode_session(name, at=0 if name == "ses_a" else 500)


# Each returns the records of a JSON Lines file.
LINES = {
    "pi": samples.pi_session,
    "claude": samples.claude_session,
    "codex": samples.codex_session,
}
# Each returns one JSON document.
DOCUMENTS = {
    "opencode": _opencode,
}
# Each takes a path instead of a name, and writes a SQLite database there.
DATABASES = {
    "opencode": lambda path: samples.write_database(path, samples.opencode_session("ses_b", at=100)),
}
# Each takes a path and writes a file of any other kind there. The key is the file's name.
OTHERS = {}

JSON = LINES | DOCUMENTS


def encode(format, value):
    """Return the bytes of a sample, or of a changed copy of it."""
    return samples.jsonl(value) if format in LINES else json.dumps(value, indent=2).encode()


def text(format):
    return encode(format, JSON[format]())


def write_all(folder):
    """Write every sample into `folder`, and return their paths."""
    folder.mkdir(exist_ok=True)
    for format in JSON:
        (folder / f"{format}.{'jsonl' if format in LINES else 'json'}").write_bytes(text(format))
    for format, write in DATABASES.items():
        write(folder / f"{format}.db")
    for name, write in OTHERS.items():
        write(folder / name)
    return sorted(folder.iterdir())
