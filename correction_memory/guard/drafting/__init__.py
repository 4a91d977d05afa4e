"""From a rule's wording to guards: by a table of plain forms, or by a model that is given one page."""

from .advice import sparing, suits
from .drafter import Draft, draft_guards
from .spec import spec_page

__all__ = ["Draft", "draft_guards", "sparing", "spec_page", "suits"]
