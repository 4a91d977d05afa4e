"""Rules on their way in or out: import, export and sync."""
