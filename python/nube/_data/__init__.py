"""Turns whatever users pass into arrays and column names."""
