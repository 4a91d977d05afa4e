"""Reading a shell command line: what it would run, and what it would write."""
