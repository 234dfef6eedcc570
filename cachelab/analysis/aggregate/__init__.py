"""Selected requests to summaries, policies and comparisons."""
