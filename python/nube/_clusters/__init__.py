"""Questions about a clustering: how many clusters there are, and what sets each apart."""
