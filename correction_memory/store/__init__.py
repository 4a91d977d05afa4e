"""Records, their files, the lock, the journal and redaction."""
