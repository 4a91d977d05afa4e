"""Reading past sessions, whichever host held them: the scan, the audit and the replay of a guard."""
