"""From a file or a data frame to a table of cells, and from cells to values, as a plan says."""
