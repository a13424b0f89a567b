"""A model of how nube would run on many cores."""
