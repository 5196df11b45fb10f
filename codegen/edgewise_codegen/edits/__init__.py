"""Turn an edit into the smallest text change that gives the intended topology."""
