"""What cachelab writes: the re-load index and the archive. Neither holds prompt text."""
