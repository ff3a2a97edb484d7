"""Assembling the layout graph."""
