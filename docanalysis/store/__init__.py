"""The SQL database: its tables, and how it is opened."""
