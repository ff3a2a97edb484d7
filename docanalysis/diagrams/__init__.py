"""Diagrams: from pen strokes or an image, through InstGNN, to shapes, arrows and labels."""
