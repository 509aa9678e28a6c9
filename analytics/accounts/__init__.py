"""People and tokens, what they may do, and stored secrets."""
