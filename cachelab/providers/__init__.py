"""What providers charge and promise: prices, cache lifetimes and minimum sizes. Nothing here needs Polars."""
