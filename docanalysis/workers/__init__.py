"""Spreading pages over processes and machines, so that one bad page fails alone."""
