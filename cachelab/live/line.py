"""The status line as a cell's output. It has a live form, and one for when no update reaches it any more."""

import json
import time
from datetime import UTC, datetime
from html import escape
from importlib.resources import files

from cachelab.live.shown import Status
from cachelab.text.wording import moment

BEAT_SECONDS = 2  # The line is sent this often, changed or not,
SILENT_SECONDS = 8  # and says that it has stopped after so long without that.

_SCRIPT = files(__package__).joinpath("line.js").read_text(encoding="utf-8")
_STYLES = {
    "text": "",
    "warning": "color:var(--jp-warn-color0,#b45309)",
    "error": "color:var(--jp-error-color1,#d32f2f);font-weight:bold",
    "dim": "color:var(--jp-content-font-color2,#6b6b6b)",
}


def html(shown: Status | str, *, key: str, beat: int, is_last: bool, keep: str) -> str:
    """Render a status, or a message in its place. `beat` counts a watcher's lines, and `keep` is keep.js."""
    now = moment(datetime.now(UTC), None)
    stopped = f"<b>Stopped</b> updating at {now}. Run the cell again to go on."
    if isinstance(shown, str):
        live, body = [escape(shown)], f"<p>{stopped}</p>"
    else:
        live = [_line(shown, countdown=True), escape(shown.details()), "Live"]
        body = (
            f'<details><summary style="cursor:pointer;font-family:monospace;font-size:1.15em">{_line(shown)}</summary>'
            f'<pre style="margin:8px 0">{escape(shown.details(outlook=False))}</pre></details>'
            f'<p style="margin:0">{stopped}</p>'
        )
    pulse = {"key": key, "beat": beat, "sent": time.time() * 1000, "lasts": SILENT_SECONDS * 1000}
    name = f"{key}-{beat}"
    return f"""<div class="cachelab-status mathjax_ignore tex2jax_ignore" data-line="{name}">{body}</div>
<script>{{ {keep} {_SCRIPT}
for (const root of document.querySelectorAll('[data-line="{name}"]')) {{
  if (root.alive) continue;
  root.alive = true;
  pulse(root, {json.dumps(pulse | {"live": None if is_last else live}, ensure_ascii=False)});
  keep(root, "line {key}");
}} }}</script>"""


def _line(status: Status, *, countdown: bool = False) -> str:
    parts = status.segments(countdown=countdown)
    return " ".join(f'<span style="display:inline-block;{_STYLES[tone]}">{escape(text)}</span>' for text, tone in parts)
