"""The editor's side of a run, without Qt: the window and the command line both go through it."""
