"""Drawing with rich. Users' text goes in as `Text`, so that it is never read as markup."""

from collections.abc import Iterable
from functools import partial

from rich import box
from rich.console import Console
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from ..review.listing import Stats
from ..review.queue import Item, confidence_colour
from ..review.views import notes
from ..review.views.effect import guard_label
from ..review.wording import around, reach, where, who
from ..store.lifecycle import LIVE
from ..store.records import Record
from ..store.store import Store
from ..text.display import one_line, quoted, shorten

_MAX_WIDTH = 100


def new_console() -> Console:
    plain = partial(Console, markup=False, highlight=False, emoji=False)
    console = plain()
    # rich keeps bold and dim under NO_COLOR. People who set it expect no escapes at all.
    return plain(color_system=None) if console.no_color else console


def print_records(store: Store, records: Iterable[Record]) -> None:
    """All that can be long shares one column, so that a narrow terminal wraps only that."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in ("ID", "Status", "Date"):
        table.add_column(header, no_wrap=True)
    table.add_column("Correction", overflow="fold")
    for record in records:
        status = store.status(record)
        audience = reach(record, store.settings) if status in LIVE else f"for {who(record)}, {where(record)}"
        lines = [Text(shorten(record["correction"], 200), "bold"), Text(audience, "dim")]
        lines += [Text(f"Guard: {guard_label(guard)}", "yellow") for guard in record["guards"]]
        table.add_row(Text(record["id"]), status, record["ts"][:10], Text("\n").join(lines))
    new_console().print(table)


def statistics(stats: Stats) -> Table:
    counts = {name: count for name, count in stats.items() if name != "total"}
    table = Table(*(name.title() for name in counts), box=box.ROUNDED, border_style="dim")
    table.add_row(*map(str, counts.values()))
    return table


def confidence(record: Record) -> Text:
    return Text(f"{record['confidence']:.2f}", style=confidence_colour(record["confidence"]))


def card(item: Item, width: int, limit: int = 100) -> Panel:
    record = item.record
    fields = Table.grid(padding=(0, 1))
    fields.add_column(style="dim", no_wrap=True)
    fields.add_column(overflow="fold")
    fields.add_row("Pattern:", Text(one_line(record["pattern"])))
    for label, text in (
        ("Original", record["issue"]),
        ("Corrected", record["correction"]),
        ("Context", around(record["context"], record["correction"], limit - 6)),
    ):
        style = "bold" if label == "Corrected" else ""
        fields.add_row(f"{label}:", Text(quoted(text, limit) if text else "(not specified)", style))
    fields.add_row("Agent:", Text(f"{notes.agent_label(record)}, {where(record)}"))
    fields.add_row(
        "Created:", record["ts"][:10] + ("" if item.status == "pending" else f", now {item.status}")
    )
    for label, note in notes.item_notes(item):
        fields.add_row(f"{label}:", Text(note, "yellow"))
    title = Text.assemble(
        (f"#{item.number}", "bold"),
        f" | ID: {record['id']} | Confidence: ",
        confidence(record),
        f" | Target: {record['target']}",
    )
    return Panel(fields, title=title, title_align="left", width=min(width, _MAX_WIDTH))
