"""The scikit-learn estimators: they validate and name things, and leave the rows to Rust."""
