"""The correction page: a local server over a batch's database."""
