"""`python -m cachelab` is the `cachelab` command."""

from cachelab.cli import run

if __name__ == "__main__":
    run()
