"""Many files to one history."""
