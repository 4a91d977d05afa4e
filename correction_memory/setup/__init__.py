"""Installing, removing and checking the plugin. Installing uses the standard library only."""
