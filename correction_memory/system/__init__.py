"""Files, JSON lines, git checkouts and other programs."""
