"""Timestamps: seconds since the epoch in code, ISO 8601 in UTC with milliseconds on disk."""

from __future__ import annotations

import datetime
import re
import time

HOUR = 3600.0
DAY = 24 * HOUR
NEVER = float("inf")

_ISO_SPELLINGS = (
    r"(\d{4}[-/]?(?:\d\d[-/]?\d\d|W\d\d-?\d|\d{3}))"
    r"(?:[T ](\d\d)(?::?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)?"
    r" ?(?:Z|UTC|GMT|([+-])(\d\d)(?::?(\d\d))?)?)?"
)
_YEAR_3000 = 32503680000


def to_iso(seconds: float) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(whole))}.{milliseconds:03d}Z"


def to_date(seconds: float) -> str:
    return to_iso(seconds)[:10]


def to_seconds(canonical: str) -> float:
    """Reads what `to_iso` wrote."""
    return datetime.datetime.fromisoformat(canonical[:-1] + "+00:00").timestamp()


def canonical_time(value: object) -> str:
    """Rewrites a time as `to_iso` does."""
    seconds = read_time(value)
    return value if isinstance(value, str) and _is_canonical(value) else to_iso(seconds)


def read_time(value: object) -> float:
    """Reads any ISO spelling, or a Unix time. No zone means UTC."""
    try:
        if isinstance(value, str):
            seconds = to_seconds(value) if _is_canonical(value) else _parse(value.strip().upper())
        elif isinstance(value, (int, float)) and value > 1e8:
            seconds = value / 1000 if value > 1e11 else value
        else:
            raise ValueError
        if 0 <= seconds < _YEAR_3000:
            return seconds
    except (ValueError, OverflowError):
        pass
    raise ValueError("is not an ISO date such as 2026-03-01T09:30:00.000Z")


def _is_canonical(text: str) -> bool:
    return len(text) == 24 and text[4:20:3] + text[-1] == "--T::.Z"


def _parse(text: str) -> float:
    # datetime.fromisoformat accepts different spellings on different Python versions.
    match = re.fullmatch(_ISO_SPELLINGS, text)
    if not match:
        raise ValueError
    day = re.sub("[-/]", "", match[1])
    layout = "%GW%V%u" if "W" in day else {7: "%Y%j", 8: "%Y%m%d"}[len(day)]
    midnight = datetime.datetime.strptime(day, layout).replace(tzinfo=datetime.timezone.utc)
    hour, minute, second = map(int, match.groups("0")[1:4])
    fraction, sign, zone_hours, zone_minutes = match.groups("0")[4:]
    # 24:00 and a leap second are both ISO.
    if (hour, minute, second) > (24, 0, 0) or minute > 59 or second > 60 or midnight.strftime(layout) != day:
        raise ValueError
    local = midnight.timestamp() + hour * HOUR + minute * 60 + second + float(f"0.{fraction[:3]}")
    offset = int(zone_hours) * HOUR + int(zone_minutes) * 60
    return local + offset if sign == "-" else local - offset
