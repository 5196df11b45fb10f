"""The run log: its records, how values are stored, and how it is written and read."""
