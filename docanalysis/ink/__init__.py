"""Pen strokes: reading them from InkML, and drawing them."""
