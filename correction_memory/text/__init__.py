"""Users' text: comparing, showing, redacting and cutting it into terms."""
