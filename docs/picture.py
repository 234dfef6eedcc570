"""Draw the README's picture from the simulated demo: `python docs/picture.py`."""

from pathlib import Path

import cachelab

cachelab.demo().session().save(Path(__file__).with_name("trend.png"))
