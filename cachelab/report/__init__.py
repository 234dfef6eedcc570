"""Frames and charts in, HTML out. A cell and a page share their templates."""
