import pytest


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("src/api/**", ["src/api/**"]),
        ("src/api", ["src/api/**"]),
        ("./docs/", ["docs/**"]),
        ("src\\api", ["src/api/**"]),
        ("*.{ts,tsx}, lib/*.py", ["*.{ts,tsx}", "lib/*.py"]),
        ("{project}/src/api", ["src/api/**"]),
        ("**", []),
    ],
)
def test_paths_as_people_type_them(cli, project, typed, stored):
    (project / "src" / "api").mkdir(parents=True)
    rule = cli.propose("Validate input", "--paths", "old/**")
    [record] = cli.json("approve", rule, "--paths", typed.replace("{project}", str(project)))
    assert record["paths"] == stored


def test_a_path_out_of_the_project_changes_nothing(cli, project):
    assert "leaves the project" in cli("log", "global", "", "x y", "--paths", "../other", fails=True).err
    assert cli.records() == []


def test_one_wording_for_other_paths_is_another_rule(cli, project):
    first, second = (cli.log("Validate input", "global", "--paths", glob) for glob in ("a/**", "b/**"))
    assert first != second


@pytest.mark.parametrize(("paths", "conflicts"), [("web/**", False), ("src/**", True), ("*.py", True)])
def test_rules_for_other_folders_do_not_conflict(cli, project, paths, conflicts):
    cli.log("Use tabs for indentation", "global", "--paths", "src/api/**")
    proposed = cli.propose("Use spaces for indentation", "--paths", paths)
    assert bool(cli.record(proposed)["conflicts_with"]) is conflicts
