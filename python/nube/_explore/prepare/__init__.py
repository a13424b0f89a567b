"""From a table's variables to rows with no gaps, in a form in which they can be compared."""
