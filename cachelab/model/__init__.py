"""What every other part speaks: entries, events, logs, their tables, the vocabulary and the schemas."""
