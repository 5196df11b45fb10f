"""Read graph modules as text and edit them, without running them."""
