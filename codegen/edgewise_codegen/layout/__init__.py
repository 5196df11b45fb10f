"""Where the parts of a graph are drawn. Nothing here uses Qt."""
