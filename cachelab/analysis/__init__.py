"""Frames to frames, as Polars expressions over all sessions at once."""

from cachelab.analysis.pipeline import Analysis, Options

__all__ = ["Analysis", "Options"]
