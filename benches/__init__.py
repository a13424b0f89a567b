"""Benchmarks, and the plain NumPy baselines that the tests share."""
