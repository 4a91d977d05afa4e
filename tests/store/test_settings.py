import pytest

from correction_memory.store.layout import Layout
from correction_memory.store.settings import load_settings
from tests.support.seeding import write_settings

TEXT = 'auto_store = true\nrule_days = 90\n\n[agent_types]\n"翻译" = ["translate"]\n'


def load(workspace, text):
    write_settings(workspace, text)
    return load_settings(Layout(str(workspace)))


@pytest.mark.parametrize(
    "saved",
    [
        TEXT,
        "\ufeff" + TEXT,
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n"),
        TEXT.rstrip(),
        TEXT.replace("auto_store", "Auto-Store").replace('["translate"]', '"translate"'),
    ],
)
def test_settings_mean_the_same_however_they_were_saved(workspace, saved):
    for _ in ("parsed", "cached"):
        settings = load(workspace, saved)
        assert (settings.auto_store, settings.rule_days, settings.problems) == (True, 90, [])
        assert settings.agent_types == {"翻译": ["translate"]}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("auto_stroe = true", "Did you mean `auto_store`?"),
        ("budget = 50000", "less than or equal to 9500"),
        ("threshold = true", "should be a number"),
        ('patterns = ["("]', "not a regular expression"),
        ("[settings]", "in no table"),
        (r'ignore_patterns = ["\bclient42\b"]', "put the pattern in single quotes"),
    ],
)
def test_a_wrong_setting_is_named_and_the_others_hold(workspace, line, message):
    settings = load(workspace, f"rule_days = 90\n{line}\n")
    [problem] = settings.problems
    assert "correction-memory.toml:2: " in problem and message in problem
    assert (settings.rule_days, settings.budget, settings.threshold) == (90, 9500, 0.5)


def test_a_setting_that_was_added_below_a_table_is_named(workspace):
    settings = load(workspace, "[agent_types]\nsweep = ['tidy']\nignore_patterns = ['client']\n")
    [problem] = settings.problems
    assert ":3: `ignore_patterns` has no effect inside a table. Move it above [agent_types]." in problem


def test_broken_toml_gives_the_defaults_and_the_line(workspace):
    settings = load(workspace, "budget = 500\nrule_days = = 3")
    assert settings.budget == 9500 and "line 2" in settings.problems[0]
