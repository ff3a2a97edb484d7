"""The shipped models, each with its recipe and its card."""
