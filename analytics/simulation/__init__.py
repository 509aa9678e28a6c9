"""A generated site with known truth, for the demo and the tests."""
