"""One adapter a host: payloads, transcripts, instruction files and registration."""
