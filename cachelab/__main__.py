"""`python -m cachelab` is the `cachelab` command."""

from cachelab.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
