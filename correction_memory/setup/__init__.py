"""Installing, removing and checking the plugin. Installing needs only the standard library."""
