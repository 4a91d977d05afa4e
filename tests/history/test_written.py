import pytest

from correction_memory.history.written import (
    globs_of,
    passages_of,
    plain_rules,
    read_documents,
    split_front_matter,
)

FILE = """\
# Shop

This file provides guidance to agents. The API always returns JSON.

## Commands

- `pnpm dev` - start the dev server
- Build: `pnpm build`

```sh
# Never run this by hand
```
**IMPORTANT**: never push to `main`. We deploy from it.
Always run the tests before
you commit.

- [ ] Keep `src/*.js` and `lib/*.ts` apart, and leave __init__.py empty

Do not edit these files:
- `dist/` - generated

Before committing:
1. Run `pnpm lint`

### ❌ Never

- Use `any`
- Don't force push

## Files

<!-- Never mind this note -->
CHANGELOG.md is generated. Never edit it.

<important>
Prefer small functions.
</important>

## NEVER commit secrets
"""


def rules_of(markdown):
    return [rule.text for rule in plain_rules(passages_of(markdown))]


def test_with_no_model_orders_are_taken_word_for_word_with_what_governs_them():
    assert [(rule.line, rule.text) for rule in plain_rules(passages_of(FILE))] == [
        (13, "IMPORTANT: never push to `main`. We deploy from it."),
        (14, "Always run the tests before you commit."),
        (17, "Keep `src/*.js` and `lib/*.ts` apart, and leave __init__.py empty"),
        (20, "Do not edit these files: `dist/` - generated"),
        (23, "Before committing: Run `pnpm lint`"),
        (27, "Never use `any`"),
        (28, "Don't force push"),
        (33, "CHANGELOG.md is generated. Never edit it."),
        (36, "Prefer small functions."),
        (39, "NEVER commit secrets"),
    ]


@pytest.mark.parametrize(
    ("markdown", "rules"),
    [
        ("## NEVER\n### Git\n- Run `git stash`", ["NEVER run `git stash`"]),
        ("## Never\n- Git:\n  - Amend a commit", ["Never: Git: Amend a commit"]),
        (
            "## 🚫 What NOT to do\n- Skip tests\n## Style\n- Use tabs",
            ["What NOT to do: Skip tests", "Use tabs"],
        ),
        ("It is a shop.\n**Never:**\n- Use pip", ["Never use pip"]),
        ("<forbidden>\n- Use npm\n</forbidden>\n- Use uv", ["forbidden: Use npm", "Use uv"]),
        ("| Do | Don't |\n|-|-|\n| Use uv | Use pip |", []),
        ("## Never\n- Use npm\n\nInstead:\n- Use pnpm", ["Never use npm", "Instead: Use pnpm"]),
        ("## Bad habits\n- Use npm instead of pnpm", ["Bad habits: Use npm instead of pnpm"]),
        ("## On Windows\n- Never use rm", ["On Windows: Never use rm"]),
        ("- Never use npm\n  - except in CI", ["Never use npm (except in CI)"]),
        ("Rules:\n• Never use wget\n• **Do not** use pip", ["Never use wget", "Do not use pip"]),
        ("## Rules\n1. Package management\n   - Use uv", ["Use uv"]),
        ("- Niemals npm verwenden\n- Никогда не пушь", ["Niemals npm verwenden", "Никогда не пушь"]),
        ("- tabs over spaces <!-- rule:a1 -->\n- tabs are wide", ["tabs over spaces"]),
        ("- ~~Never use bun~~", []),
        ("- Never use npm\n\n  Publishing needs it.", ["Never use npm (Publishing needs it.)"]),
        ("## Reviewer agent\n- Never commit", ["Reviewer agent: Never commit"]),
        ("## CI only\n- Never run make", ["CI only: Never run make"]),
        ("## Frontend (web/)\n- Never use npm", ["Frontend (web/): Never use npm"]),
        ("## CI/CD\n- Never use npm", ["Never use npm"]),
        ("## Release process\n- Do not push", ["Release process: Do not push"]),
        ("## Rules that no longer apply\n- Never merge", ["Rules that no longer apply: Never merge"]),
        ("- Never use npm.\n@mine.md", ["Never use npm."]),
        ("- 提交前先跑测试", ["提交前先跑测试"]),
        ("Invoices are never deleted.\n\n- Test runner: Vitest\n- [Style](style.md)", []),
    ],
)
def test_no_bullet_loses_its_sense(markdown, rules):
    assert rules_of(markdown) == rules


@pytest.mark.parametrize(
    ("keys", "globs"),
    [
        ("globs: *.ts,*.tsx", ["*.ts", "*.tsx"]),
        ("description: Rules: mine\nglobs: **/*.{ts,tsx}, docs/**", ["**/*.{ts,tsx}", "docs/**"]),
        ('globs: ["*.py", "*.pyi"]', ["*.py", "*.pyi"]),
        ("globs: [*.py, *.pyi]", ["*.py", "*.pyi"]),
        ("globs: *.ts\nalwaysApply: true", []),
        ("applyTo: **/*.py,*.pyi", ["**/*.py", "*.pyi"]),
        ("globs:\nalwaysApply: false", []),
        ('paths:\n  - "src/**"\n  - **/*.go', ["src/**", "**/*.go"]),
    ],
)
def test_globs_as_people_write_them(keys, globs):
    assert globs_of(split_front_matter(f"---\n{keys}\n---\n- Use pnpm\n")[0]) == globs


def test_rules_between_two_ruled_lines_are_no_front_matter():
    assert split_front_matter("---\n- Use pnpm\n---\n")[0] == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    path = tmp_path / "a.md"
    path.write_bytes("---\npaths: src/**\n---\n- Use pnpm\n".replace("\n", newline).encode(encoding))
    [document] = read_documents([str(path)]).documents
    assert (document.paths, plain_rules(document.passages)[0][:2]) == (["src/**"], ("Use pnpm", 4))


def test_imports_are_followed_once_and_not_out_of_code(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "CLAUDE.md").write_text(
        "See @docs/a.md, not `@b.md`. Ask @alice.\n\n@gone.md\n```\n@b.md\n```"
    )
    (tmp_path / "docs/a.md").write_text("@../CLAUDE.md")
    (tmp_path / "b.md").write_text("")
    library = read_documents([str(tmp_path / "CLAUDE.md")])
    assert [d.path for d in library.documents] == [str(tmp_path / "CLAUDE.md"), str(tmp_path / "docs/a.md")]
    assert [found[1:] for found in library.dangling] == [(3, "gone.md")]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"x" * 1_000_001, "larger than 1 MB"),
        (b"\0\1\2", "not text"),
        (b"---\na: [\nb: c\n---\n", "not YAML at line"),
    ],
    ids=["huge", "binary", "yaml"],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, data, cause):
    (tmp_path / "a.md").write_bytes(data)
    [problem] = read_documents([str(tmp_path / "a.md")]).problems
    assert "a.md" in problem
    assert cause in problem
