"""Finding, opening and decoding files, and the workers that do it. Nothing here knows any agent's format."""
