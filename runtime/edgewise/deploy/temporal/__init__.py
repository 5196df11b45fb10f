"""Runs a graph on many machines: Temporal hands out the tasks, and a shared store has the values.

The process that is asked for a run opens it as it would a local one, and at the first boundary
between steps puts it under a lease. One workflow then lasts until the run ends or pauses.
"""
