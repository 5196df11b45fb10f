"""The child process that loads a user's module and drives its runs, on either engine."""
