"""The window, and the files that are open in it."""
