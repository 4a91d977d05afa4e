"""`check`: applies the guards to staged changes, a commit message or a range of commits."""

import enum
import re
from pathlib import Path
from typing import Annotated, Any, Optional
from urllib.parse import quote

import typer

from ..context import Context
from ..errors import CorrectionMemoryError, InvalidInputError
from ..guard import diff
from ..guard.call import GuardError
from ..guard.diff import Change
from ..guard.findings import Checker, Finding, Location, Report, Unchecked
from ..guard.kinds import read_guards
from ..project import git
from ..review.intake import checked_paths
from ..share import team_file
from ..share.trust import name_of
from ..store.layout import TEAM_FILE
from ..store.lifecycle import LIVE, as_rule
from ..store.records import Rule, new_record
from ..store.scope import holds_in
from ..text.display import counted, one_line, quoted
from .common import open_context, print_json, read_store, say

_MAX_MESSAGE_BYTES = 16 << 20  # With `git commit --verbose`, the file also holds the diff.


class Format(str, enum.Enum):
    text = "text"
    json = "json"
    github = "github"
    sarif = "sarif"


def check(
    call: typer.Context,
    revisions: Annotated[
        Optional[str], typer.Argument(metavar="[BASE...HEAD]", help="Check what these commits add to BASE.")
    ] = None,
    staged: Annotated[
        bool, typer.Option("--staged", help="Check what is staged. This is the default.")
    ] = False,
    message: Annotated[
        Optional[str], typer.Option(metavar="FILE", help="Check this commit message, as a commit-msg hook.")
    ] = None,
    team: Annotated[bool, typer.Option("--team", help=f"Use the rules of {TEAM_FILE} at the base.")] = False,
    judge: Annotated[bool, typer.Option("--judge", help="Also ask a model about the judged rules.")] = False,
    format: Annotated[
        Format, typer.Option(metavar="NAME", help="text, json, github or sarif.")
    ] = Format.text,
) -> None:
    """Check a commit or a pull request against the guards. Exits 1 for a finding, and 2 for an error."""
    try:
        root = _repository()
        change = _read_change(root, revisions, staged, message)
        context = open_context(call) if judge or not team else None
        rules, left_out = _own_rules(context, root) if context and not team else _team_rules(root, change)
        checker = Checker(root, change, context if judge else None)
        report = checker.run([rule for rule in rules if rule["id"] not in left_out])
    except CorrectionMemoryError as error:
        say(f"correction-memory: {error}")
        raise typer.Exit(2) from None
    why = f"{TEAM_FILE} leaves it out, with `check = false`."
    report.unchecked += [Unchecked(rule, why) for rule in rules if rule["id"] in left_out]
    _PRINTERS[format](report)
    if report.fails:
        raise typer.Exit(1)


def _repository() -> str:
    top = git(".", "rev-parse", "--show-toplevel")
    if not top:
        raise InvalidInputError("git finds no repository here. Run `check` inside one, with git installed.")
    return top.decode(errors="surrogateescape").removesuffix("\n")


def _read_change(root: str, revisions: Optional[str], staged: bool, message: Optional[str]) -> Change:
    if revisions is not None and staged:
        raise InvalidInputError("Give --staged or a range of commits, not both.")
    if revisions is not None:
        change = diff.between(root, revisions)
    elif staged or message is None:
        change = diff.staged(root)
        if not change.files:
            say("Nothing is staged, so no file was checked. `git add` stages a change.")
    else:
        change = Change(diff.head(root), files=None)
    if message is not None:
        messages = [*(change.messages or ()), diff.pending_message(_read_message(message), message)]
        change = change._replace(messages=messages)
    return change


def _read_message(name: str) -> str:
    try:
        with Path(name).open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(_MAX_MESSAGE_BYTES)
    except OSError as error:
        raise InvalidInputError(f"Cannot read the message in {name}: {error.strerror}.") from None


def _team_rules(root: str, change: Change) -> tuple[list[Rule], set[str]]:
    """Returns the guarded rules of the base, which a change cannot alter, and the ids to leave out."""
    data = diff.file_at(root, change.base, TEAM_FILE) if change.base else None
    if data is None:
        say(f"The base has no {TEAM_FILE}, so there are no rules yet. They count once that file is merged.")
        return [], set()
    try:
        shared = team_file.parse(team_file.text_of(data))
        rules = [
            _as_rule(name, rule.rule, rule.guards, checked_paths(rule.paths, None))
            for name, rule in shared.items()
            if rule.guards
        ]
    except team_file.TeamFileError as error:
        raise InvalidInputError(
            f"{error}\nThat is the file as the base commit has it, so the commit that mends it has to skip "
            "this check, as `git commit --no-verify` does."
        ) from None
    return rules, {name for name, rule in shared.items() if not rule.check}


def _as_rule(name: str, wording: str, guards: object, paths: list[str]) -> Rule:
    try:
        return as_rule(new_record(wording, 0, id=name, guards=read_guards(guards), paths=paths))
    except GuardError as error:
        raise team_file.TeamFileError(f"the rule {name} has a broken guard: {error}") from None


def _own_rules(context: Context, root: str) -> tuple[list[Rule], set[str]]:
    """Returns the user's guarded rules for this project, and the ids that the team leaves out."""
    records = [record for record in read_store(context).records.values() if record["guards"]]
    records = [r for r in records if context.store.status(r) in LIVE and holds_in(r, context.project)]
    left_out = set()
    if any(record["team"] for record in records):
        names = {name for name, shared in team_file.read_rules(root).items() if not shared.check}
        copies = [record for record in records if name_of(record) in names]
        left_out = {record["merged_into"] or record["id"] for record in copies}
    ids = {record["id"] for record in records}
    return [as_rule(record) for record in records if record["merged_into"] not in ids], left_out


def _print_text(report: Report) -> None:
    for finding in report.findings:
        file, line, commit = finding.location
        place = f"{file}:{line}" if file else f"commit {commit[:10]}"
        _print_line(f"{place}: {finding.level}: {_sentence(finding)}")
    _print_summary(report)


def _print_line(text: str) -> None:
    # A runner of GitHub Actions obeys a line that begins with `::`, or has `##[` anywhere.
    text = one_line(text).replace("##[", "## [")
    print(f"./{text}" if text.lstrip().startswith("::") else text)


def _print_summary(report: Report) -> None:
    for each in report.unchecked:
        _print_line(f"Not checked: {quoted(each.rule['correction'], 80)}. {each.why}")
    found = counted(len(report.findings), "finding") if report.findings else "No findings"
    print(f"{found} from {counted(report.guards_checked, 'guard')}.")


def _sentence(finding: Finding) -> str:
    return f"{quoted(finding.rule['correction'], 300)} ({finding.rule['id']}). {finding.why}"


def _print_json(report: Report) -> None:
    findings = [
        {**_named(rule), "file": location.file, "line": location.line, "level": level, "why": why}
        for rule, level, location, why in report.findings
    ]
    unchecked = [{**_named(each.rule), "why": each.why} for each in report.unchecked]
    print_json({"findings": findings, "unchecked": unchecked})


def _named(rule: Rule) -> dict[str, str]:
    return {"rule": rule["correction"], "id": rule["id"]}


def _print_github(report: Report) -> None:
    for finding in report.findings:
        file, line, _ = finding.location
        properties = {"file": file, "line": str(line)} if file else {}
        properties["title"] = f"correction-memory {finding.rule['id']}"
        listed = ",".join(f"{name}={_escaped(value)}" for name, value in properties.items())
        text = one_line(_sentence(finding)).replace("%", "%25")
        severity = "warning" if finding.level == "warn" else "error"
        print(f"::{severity} {listed}::{text}")
    _print_summary(report)


def _escaped(text: str) -> str:
    """Keeps text from a diff from being read as a part of the workflow command, or as another one."""
    return one_line(text.translate({ord(character): f"%{ord(character):02X}" for character in "%\r\n:,"}))


def _print_sarif(report: Report) -> None:
    named = [each.rule for each in report.findings] + [each.rule for each in report.unchecked]
    rules = {rule["id"]: rule["correction"] for rule in named}
    driver = {
        "name": "correction-memory",
        "rules": [{"id": key, "shortDescription": {"text": wording}} for key, wording in rules.items()],
    }
    notes = [
        {"level": "note", "message": _sarif_message(each.why), "associatedRule": {"id": each.rule["id"]}}
        for each in report.unchecked
    ]
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": True, "toolConfigurationNotifications": notes}],
        "results": [_sarif_result(finding) for finding in report.findings],
    }
    print_json(
        {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    )


def _sarif_result(finding: Finding) -> dict[str, Any]:
    # GitHub refuses a result with no file, so a commit's message is put down to the file of rules.
    location = finding.location if finding.location.file else Location(TEAM_FILE, 1)
    file = {"uri": quote(str(location.file), errors="replace")}
    region = {"startLine": location.line}
    return {
        "ruleId": finding.rule["id"],
        "level": "warning" if finding.level == "warn" else "error",
        "message": _sarif_message(_sentence(finding)),
        "locations": [{"physicalLocation": {"artifactLocation": file, "region": region}}],
    }


def _sarif_message(text: str) -> dict[str, str]:
    # In SARIF, square brackets make a link.
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text)}


_PRINTERS = {
    Format.text: _print_text,
    Format.json: _print_json,
    Format.github: _print_github,
    Format.sarif: _print_sarif,
}
