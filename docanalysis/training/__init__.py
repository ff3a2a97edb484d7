"""Making training data, and learning the models from the database."""
