"""The inspector: what the selection is, and every setting that it has."""
