"""Runs a module on the user's own LangGraph and writes the log that our engine would.

LangGraph schedules, reduces and routes. We wrap each task, to learn its edges, and supply the
saver, which is where a step is stored and held. Imported only after the module imports LangGraph.
"""
