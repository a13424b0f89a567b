"""Writes the results, and keeps them from replacing what they should not."""
