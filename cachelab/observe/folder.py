"""Where what we observe is kept."""

import os
from pathlib import Path

from platformdirs import user_data_path


def data_folder() -> Path:
    """Return the folder of the tap's files and of the recorder's secret."""
    chosen = os.environ.get("CACHELAB_DATA_DIR")
    return Path(chosen).expanduser() if chosen else user_data_path("cachelab")
