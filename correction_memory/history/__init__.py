"""Reading past sessions, whichever host held them: the scan, the sweep and the replay of a guard."""
