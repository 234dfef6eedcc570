"""Each provider's usage object, read once for every format that embeds it."""
