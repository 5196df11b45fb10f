"""Runs a graph: the scheduler, task runners, interrupts and streams."""
