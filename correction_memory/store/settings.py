"""Loads the settings. The file is parsed once an edit; hooks read a cached copy."""

from __future__ import annotations

from ..model.settings import Settings
from ..system import files
from .cache import Cache, Stale

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .layout import Layout


def load_settings(layout: Layout) -> Settings:
    """Never fails: a setting that is wrong keeps its default, and is named in `problems`."""
    try:
        data = files.read(layout.settings, most_megabytes=1)
    except OSError as error:
        return Settings(problems=[f"{layout.settings}: {error.strerror}; using the defaults."])
    if not data:
        return Settings()
    cache = Cache(layout, "settings")
    try:
        source, values, problems = cache.open()
        if source == (layout.settings, data):
            return Settings(values, problems)
    except Stale:
        pass
    try:
        from .settings_file import parse
    except ImportError:
        return Settings(problems=[f"{layout.settings} is not in use until the install has finished."])
    values, problems = parse(layout.settings, data)
    cache.save(((layout.settings, data), values, problems))
    return Settings(values, problems)
