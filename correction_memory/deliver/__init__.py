"""Who gets which rules, when, and in what words."""
