"""The records' files, the lock, the commit and the index."""
