"""The tap: a Pi extension that records what Pi's logs lack, its process, and its files."""
