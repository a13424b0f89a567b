"""From prepared rows to components, clusters, a map, scores and profiles."""
