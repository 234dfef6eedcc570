"""Files as bytes, lines, documents and databases. Nothing here knows a format of any agent."""
