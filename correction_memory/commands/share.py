import typer

from ..share import sharing
from .common import AsJson, Ids, open_context, print_json, say


def share(call: typer.Context, ids: Ids, as_json: AsJson = False) -> None:
    """Put rules, with their guards, in this repository's .corrections.toml for the team."""
    shared, report = sharing.share(open_context(call), ids)
    say(report)
    if as_json:
        print_json({"rules": [{"name": name, **rule.model_dump()} for name, rule in shared.items()]})
