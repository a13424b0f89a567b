"""Races between nube and its peers. Run `python -m benches.races --help`."""
