"""Where an argument is known only when the command runs, a guard holds, and an audit keeps quiet."""

import pytest

from tests.history.auditing import ran
from tests.support.agents import Ended, InAReplay
from tests.support.transcripts import Transcripts

SUBJECT = {"command": "git commit", "lacks": r"(?m)(-m ['\"]?|^)fix: "}
SCRATCH = {"command": "rm -rf", "except_in": ["/var/tmp/**"]}


@pytest.mark.parametrize(
    ("guard", "command", "finding"),
    [
        (SUBJECT, 'git commit --amend -m "$(git log -1 --format=%B | sed s/a/b/)"', "doubt"),
        (SUBJECT, 'git commit -m "$SUBJECT"', "doubt"),
        (SUBJECT, "git log -1 --format=%B | git commit -F -", "doubt"),
        (SUBJECT, "./subject > m.txt && git commit -F m.txt", "doubt"),
        (SUBJECT, 'git commit -m "$(cat <<E\n$SUBJECT\nE\n)"', "doubt"),
        (SUBJECT, "git commit -m \"$(cat <<'E'\nSave $5\nE\n)\"", "breach"),
        (SUBJECT, "echo Tidy > m.txt && git commit -F m.txt", "breach"),
        (SUBJECT, 'git commit -m "$SUBJECT" && git commit -m Tidy', "breach"),
        (SUBJECT, "git commit -m \"$(cat <<'E'\nfix: a typo\nE\n)\"", ""),
        (SUBJECT, 'KIND=fix; git commit -m "$KIND: a typo"', ""),
        (SUBJECT, 'git commit -m "fix: $(date)"', ""),
        (SUBJECT, "git commit --amend --no-edit", ""),
        (SUBJECT, "git commit -C HEAD", ""),
        (SUBJECT, 'git commit --fixup "$COMMIT"', ""),
        (SUBJECT, "git commit --amend --no-edit -am Tidy", "breach"),
        (SUBJECT, "git commit $OPTIONS", "doubt"),
        ({"command": "git commit", "lacks": "--signoff"}, "git commit --amend --no-edit", "breach"),
        (SCRATCH, 'rm -rf "$FOLDER"', "doubt"),
        (SCRATCH, 'rm -rf "$FOLDER" vendor', "breach"),
        (SCRATCH, "rm -rf /var/tmp/a", ""),
    ],
)
def test_what_is_found(agent, home, store, rule, guard, command, finding):
    rule(guard)
    told = agent.run(command, Ended(0))
    assert bool(told) == bool(finding)
    assert ("may go against" in told) == ("known only when it runs" in told) == (finding == "doubt")

    past = InAReplay(home, agent.folder, store)
    Transcripts(home, agent.folder).add(*ran(command))
    assert len(past.hits(sure_only=True)) == (finding == "breach")
