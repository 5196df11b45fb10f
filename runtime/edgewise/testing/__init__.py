"""Test a graph of either engine: replay a recorded run, check its shape, measure edge coverage."""

from edgewise.testing.subject import GraphUnderTest, Replayed

__all__ = ["GraphUnderTest", "Replayed"]
