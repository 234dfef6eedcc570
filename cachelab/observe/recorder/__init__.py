"""Record the calls that a program makes, and make sessions of them."""
