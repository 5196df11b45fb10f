"""Builder, state, reducers and the shape of a graph."""
