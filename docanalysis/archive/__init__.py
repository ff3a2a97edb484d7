"""Whole archives: batches that resume, their state in SQL, and search."""
