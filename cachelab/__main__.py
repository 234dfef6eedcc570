"""`python -m cachelab` is the `cachelab` command."""

import sys

if __name__ == "__main__":
    if not sys.flags.safe_path:
        del sys.path[0]  # The working folder, where a user's `secrets.py` or `rich.py` would stand in for ours.

    from cachelab.cli import run

    run()
