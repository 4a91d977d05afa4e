"""Taking corrections in, deciding on them, undoing that, and Apply."""
