"""Tell which part of a request's prefix changed, from the payload and without keeping its text."""
