"""An audit in the terminal."""

from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ..history.audit import Audit, Checked
from ..history.audit_words import Words
from ..text.display import one_line, shorten


def report(audit: Audit, words: Words) -> Group:
    return Group(Text(words.headline(audit), "bold"), *_sections(audit, words), Text())


def _sections(audit: Audit, words: Words) -> Iterator[RenderableType]:
    for title, style, rules in (
        ("Broken", "bold red", audit.broken),
        ("Not seen broken", "bold green", audit.held),
        ("Cannot be checked", "bold", audit.unchecked),
    ):
        if rules:
            hint = "  In a chat, /reflect audit has the model try these." * (not rules[0].guards)
            yield Text.assemble("\n", (title, style), (hint, "dim"))
            yield _table(rules, words)
    for title, lines in (
        ("Contradictions", words.contradictions(audit)),
        ("No longer there", words.stale(audit)),
    ):
        if lines:
            yield Text(f"\n{title}", "bold yellow")
            yield from (Padding.indent(Text(one_line(line)), 2) for line in lines)
    yield Text(f"\n{one_line(words.cost(audit))}\n{one_line(audit.covered)}".rstrip(), "dim")


def _table(rules: Sequence[Checked], words: Words) -> Table:
    """All that can be long shares one column, so that a narrow terminal wraps only that."""
    table = Table.grid(padding=(0, 1))
    table.add_column(justify="right", style="dim", min_width=3, no_wrap=True)
    table.add_column(justify="right", style="bold red", min_width=4, no_wrap=True)
    table.add_column(overflow="fold")
    for rule in rules:
        wording = (shorten(rule.record["correction"], 160), "bold" if rule.broken else "")
        lines = [Text.assemble(wording, "  ", (one_line(words.place(rule)), "cyan"))]
        if rule.broken:
            lines.append(
                Text.assemble((f"{words.when(rule)}, last: ", "dim"), (one_line(rule.example), "yellow"))
            )
        if rule.guards:
            lines.append(Text(one_line(words.check(rule)), "dim"))
        table.add_row(str(rule.number), f"{rule.broken}×" if rule.broken else "", Text("\n").join(lines))
    return table
