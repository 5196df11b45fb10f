"""Running a graph for other programs."""
