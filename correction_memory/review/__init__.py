"""Status changes, grouping, the dashboard and writing to targets."""
