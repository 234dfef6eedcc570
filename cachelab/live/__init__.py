"""Follow a session while it runs: in a notebook, in a terminal and inside Pi."""
