"""The copy of Vega that pages hold. Packing it takes over a second, so the cache folder keeps the result."""

import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from importlib.metadata import version

from cachelab.store import disk

_NAME, _VERSION = "vega", version("vl-convert-python")
_PACK = "import sys, vl_convert; sys.stdout.buffer.write(vl_convert.javascript_bundle().encode())"


@cache
def packing() -> Future[str]:
    """Start getting a script that defines `vegaEmbed`."""
    return ThreadPoolExecutor(1).submit(lambda: disk.recall(_NAME, _VERSION, str) or _pack())


def keep() -> None:
    """Leave the script in the cache folder for later processes."""
    if disk.recall(_NAME, _VERSION, str) is None:
        disk.remember(_NAME, _VERSION, packing().result())


def _pack() -> str:
    """Pack in another process, because it holds the GIL."""
    return subprocess.check_output([sys.executable, "-P", "-c", _PACK]).decode()
