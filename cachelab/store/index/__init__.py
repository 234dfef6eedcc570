"""What the cache folder keeps, so that a later run does less. Deleting it loses nothing."""
