"""The made-up secrets of cases/secrets.txt. `python -m tests.support.secrets` prints how many are caught."""

import random
import re
import string
import uuid
from pathlib import Path

from correction_memory.text.redact import redact

_B62 = string.ascii_letters + string.digits
_ALPHABETS = {
    "hex": "0123456789abcdef",
    "HEX": "0123456789ABCDEF",
    "b62_": _B62,
    "b64_": _B62 + "+/",
    "url": _B62 + "-_",
    "low": string.ascii_lowercase + string.digits,
    "UP": string.ascii_uppercase + string.digits,
    "num": string.digits,
}


def cases(section, seed=0):
    """Each text, and its secret or None."""
    chance = random.Random(seed)

    def filled(found):
        if not found[1]:
            return str(uuid.UUID(int=chance.getrandbits(128), version=4))
        return "".join(chance.choices(_ALPHABETS[found[1]], k=int(found[2])))

    text = (Path(__file__).parents[1] / "cases" / "secrets.txt").read_text(encoding="utf-8")
    for line in text.partition(f"[{section}]\n")[2].partition("\n\n")[0].splitlines():
        line = re.sub(rf"\{{(?:uuid|({'|'.join(_ALPHABETS)})(\d+))\}}", filled, line.replace("¦", ""))
        secret = re.search("«(.*)»", line)
        yield re.sub("[«»]", "", line), secret and secret[1]


def leaks(secret, text):
    """Whether ten characters in a row of it are there, or all of a shorter one."""
    return any(secret[at : at + 10] in text for at in range(max(1, len(secret) - 9)))


def is_right(text, secret):
    return not leaks(secret, redact(text)) if secret else redact(text) == text


if __name__ == "__main__":
    for section in ("tuning", "held out"):
        drawn = [case for seed in range(100) for case in cases(section, seed)]
        for kind, is_secret in (("secrets caught", True), ("other texts unchanged", False)):
            results = [is_right(text, secret) for text, secret in drawn if bool(secret) == is_secret]
            print(f"{section}: {sum(results) / 100:.1f} of {len(results) // 100} {kind}")
