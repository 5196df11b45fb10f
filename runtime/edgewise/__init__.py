"""Draw a state graph, keep it as Python, see every edge that a run takes."""
