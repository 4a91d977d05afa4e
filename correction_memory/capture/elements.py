"""Tell a tag that wraps other text from one that the user only mentions, by its form and place.

Hosts keep inventing wrappers, so the lists here name what is harmless, and an unknown tag is distrusted.
"""

from __future__ import annotations

_MAX_NAME_CHARS = 80
_MAX_TAG_CHARS = 1_000
# How far a closing tag is looked for when nothing else says that there is one.
_REACH = 32_000
# What a host attaches to a message that the user did type.
_ATTACHMENTS = ("pasted", "attachment", "system-reminder", "ide_", "bash-", "local-command-")
_HTML_NAMES = """a b body br button code dialog div em form h1 h2 h3 head hr html i iframe img input label li
    link main meta nav ol p pre script section select span strong style svg table td textarea tr u ul"""
_HTML = frozenset(_HTML_NAMES.split())
_JOINERS = "-_:"


class Tag:
    """What follows the `<` at `at`. `name` is empty unless it is spelt as a tag is."""

    def __init__(self, text: str, at: int) -> None:
        self._text, self._at = text, at
        self._inside, bracket, _ = text[at + 1 : at + _MAX_TAG_CHARS].partition(">")
        name = self._inside[:_MAX_NAME_CHARS].split(maxsplit=1)[0] if self._inside[:1].isalpha() else ""
        bare = name.replace("-", "").replace("_", "").replace(":", "").replace(".", "")
        self.name = name if bare.isascii() and bare.isalnum() else ""
        self._end = at + 1 + len(self._inside) + len(bracket)
        self._has_attributes = '="' in self._inside or "='" in self._inside
        self._is_compound = any(joiner in name for joiner in _JOINERS)
        self._is_markup = name in _HTML or (name[:1].isupper() and not self._is_compound)

    def opens_a_block(self) -> bool:
        """False for "use <Link>, not <a>", `List<String>` and "name it <ticket>-<topic>"."""
        text, at = self._text, self._at
        before = text[max(0, at - _MAX_NAME_CHARS) : at]
        if not self.name or self._inside.endswith("/") or before.endswith(" `"):
            return False
        after = text[self._end : self._end + _MAX_NAME_CHARS].partition("\n")[0].rstrip()
        is_closed = text.find(f"</{self.name}", at, at + _REACH) >= 0
        starts_a_line = not before.rpartition("\n")[2].strip()
        if starts_a_line and (is_closed or not after):
            return True
        if self._is_markup:
            return False
        if is_closed or self._has_attributes:
            return True
        runs_on = after[:1].isalnum() or after[:1] == "<"
        if starts_a_line:
            return runs_on or after[0] == " "
        is_introduced = not after and before.rstrip().endswith(":") and "<" not in before
        return before[-1].isspace() and (runs_on or is_introduced)

    def is_envelope(self) -> bool:
        """Say whether this block makes the message a program's, with the banner above it and the note below.

        A person who marks off part of a prompt writes a plain word, such as `<log>`.
        """
        is_machine_made = self._is_compound or self._has_attributes
        return is_machine_made and not self._is_markup and not self.name.startswith(_ATTACHMENTS)

    def block_end(self) -> int:
        """Say where the block ends: the text's end if it never closes."""
        text = self._text
        # A paste's closing tag repeats its id, so that pasted text cannot close it.
        closing = f"</{self._inside if self.name == 'pasted_content' else self.name}>"
        at = text.find(closing, self._at)
        if at >= 0 and not self.name.startswith(_ATTACHMENTS):  # What it holds may hold the closing tag.
            at = text.rfind(closing, at, at + _REACH)
        return at + len(closing) if at >= 0 else len(text)
