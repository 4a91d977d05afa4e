"""Getting the plugin onto a machine. Standard library only: this runs before the dependencies exist."""
