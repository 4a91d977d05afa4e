MARCH_FIRST_2026 = 1772366400.0  # Noon, UTC.


class Clock:
    def __init__(self, now=MARCH_FIRST_2026):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, days=0, seconds=0):
        self.now += days * 86400 + seconds
