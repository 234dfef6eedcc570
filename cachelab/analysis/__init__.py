"""Frames to frames, as Polars expressions over all sessions at once: enrich, then select, then aggregate."""
