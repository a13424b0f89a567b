"""Checks on answers that are too slow for the tests: `make quality`."""
