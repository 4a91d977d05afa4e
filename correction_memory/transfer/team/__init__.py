"""Rules that a repository holds for everyone who works in it, and that each of them must trust first."""

FILE_NAME = ".corrections.toml"
