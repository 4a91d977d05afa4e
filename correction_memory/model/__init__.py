"""What a rule is: its keys, its scope and its life. No files and no hosts."""
