"""Where each API has its tools, its system prompt and its messages."""
