"""The rules that people have already written down, in CLAUDE.md and its like."""
