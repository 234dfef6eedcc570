"""How entries hang together: links, branches and ancestors."""
