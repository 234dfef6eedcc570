"""What takes the whole history to know about each request. `enrichment.py` gives the order."""
