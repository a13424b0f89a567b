"""A package, so that child processes import these tests and not a library's own `tests`."""
