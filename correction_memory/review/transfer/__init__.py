"""Moving corrections between machines: export, import and sync."""
