import pytest

from correction_memory.history.written.documents import read_documents
from correction_memory.history.written.front_matter import globs_of, split
from correction_memory.history.written.outline import outline

FILE = """\
# Shop

This file provides guidance to agents. The API always returns JSON.

## Commands

- `pnpm dev` - start the dev server
- Build: `pnpm build`
- Run `pnpm test` to run the tests

| Command | What it does |
|---|---|
| `pnpm lint` | Run the linter |

```sh
# Never run this by hand
pnpm release
```

## Workflow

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
- Git:
  - Amend a commit

## Code style

- 2-space indents
- The formatter is Prettier
- Ask first:
  - deleting files

<!-- Never mind this note -->
CHANGELOG.md is generated. Never edit it.

<important>
Prefer small functions.
</important>

## NEVER commit secrets

- Use uv <!-- rule:abc123 -->
"""


def test_rules_are_told_from_the_rest_and_take_their_sense_from_above():
    assert [(rule.line, rule.text) for rule in outline(FILE).rules] == [
        (22, "IMPORTANT: never push to `main`."),
        (23, "Always run the tests before you commit."),
        (26, "Keep `src/*.js` and `lib/*.ts` apart, and leave __init__.py empty"),
        (29, "Do not edit `dist/` - generated"),
        (32, "Before committing, run `pnpm lint`"),
        (36, "Never use `any`"),
        (37, "Don't force push"),
        (39, "Never amend a commit"),
        (43, "2-space indents"),
        (46, "Ask before deleting files"),
        (49, "CHANGELOG.md is generated. Never edit it."),
        (52, "Prefer small functions."),
        (55, "NEVER commit secrets"),
        (57, "Use uv"),
    ]


@pytest.mark.parametrize(
    ("markdown", "rules"),
    [
        ("## NEVER (hard rules)\n### Git\n- Run `git stash`", ["Never run `git stash`"]),
        ("## 🚫 What NOT to do\n- Skip tests\n## Style\n- Use tabs", ["Never skip tests", "Use tabs"]),
        ("## Never do these things\n1. Force push", ["Never force push"]),
        ("Claude should not:\n- run `make`", ["Never run `make`"]),
        ("Under no circumstances should you:\n- Edit `a`", ["Never edit `a`"]),
        ("These commands are forbidden:\n- `git clean`", ["Never `git clean`"]),
        ("It is a shop. Use uv.\n**Never:**\n- Use pip", ["Use uv.", "Never use pip"]),
        ("Commit messages must not:\n- End in a dot", ["Commit messages must not end in a dot"]),
        ("Do not edit these files without asking:\n- `a`", ["Do not edit `a` without asking"]),
        ("Never make these mistakes:\n- Use npm", ["Never use npm"]),
        ("Always follow these steps:\n- Use pnpm", ["Use pnpm"]),
        ("Never, even in a hurry, may you:\n- Use npm", ["Never, even in a hurry, may you: use npm"]),
        ("<forbidden>\n- Use npm\n</forbidden>\n- Use uv", ["Never use npm", "Use uv"]),
        ("| Do | Don't |\n|-|-|\n| Use uv | Use pip |", ["Use uv", "Never use pip"]),
        ("- 🚫 **Never do:** Commit secrets\n- ❌ Use npm", ["Never commit secrets", "Never use npm"]),
        ("## Never\n- Hardcode keys\n  - Use the vault", ["Never hardcode keys", "Use the vault"]),
        ("## Never\n- `npm ci`\n  - It is slow", ["Never `npm ci`"]),
        ("## Never\n- Use npm\n\nInstead:\n- Use pnpm", ["Never use npm", "Use pnpm"]),
        ("## Don'ts\n### Don't use npm\n- Use pnpm", ["Don't use npm", "Use pnpm"]),
        ("## Never do these without asking\n- Run `make`.", ["Never run `make` without asking"]),
        ("## What NOT to do in tests\n- Use `sleep`", ["Never use `sleep` in tests"]),
        ("## Things to avoid when migrating\n- Dropping columns", ["Avoid dropping columns when migrating"]),
        ("## Off limits\n- Edit `vendor/`", ["Never edit `vendor/`"]),
        ("## Bad habits\n- Use npm instead of pnpm", ["Bad habits: use npm instead of pnpm"]),
        ("## Don't forget\n- Run `make fmt`", ["Always run `make fmt`"]),
        ("## Anti-patterns\n### God objects\n- Split big classes", ["Split big classes"]),
    ],
)
def test_no_bullet_comes_out_as_its_opposite(markdown, rules):
    assert [rule.text for rule in outline(markdown).rules] == rules


@pytest.mark.parametrize(
    ("markdown", "rules"),
    [
        ("• *Never* use wget\n• __Do not__ use pip", ["Never use wget", "Do not use pip"]),
        ("<a>\n- Use `Array<T>`\n<rule>Never use pip</rule>\n</a>", ["Use `Array<T>`", "Never use pip"]),
        ("- Niemals npm verwenden\n- Никогда не пушь", ["Niemals npm verwenden", "Никогда не пушь"]),
        ("- ~~Never use bun~~", []),
        ("## Rules\n1. Package management\n   - Use uv", ["Use uv"]),
        ("## Features\n- Add users\n- Search page\n- ✅ Login\n- ❌ Dark mode", []),
        ("Invoices are never deleted. You should see a prompt.\n\n- Test runner: Vitest", []),
    ],
)
def test_rules_as_people_type_them(markdown, rules):
    assert [rule.text for rule in outline(markdown).rules] == rules


def test_our_own_lines_are_known():
    assert [rule.rule_id for rule in outline(FILE).rules if rule.rule_id] == ["abc123"]


@pytest.mark.parametrize("heading", ["Do's and Don'ts", "Never push to main", "When to use which"])
def test_other_headings_leave_their_bullets_alone(heading):
    assert outline(f"## {heading}\n- Use pnpm").rules[-1].text == "Use pnpm"


@pytest.mark.parametrize(
    ("keys", "globs"),
    [
        ("globs: *.ts,*.tsx", ["*.ts", "*.tsx"]),
        ("description: Rules: mine\nglobs: **/*.{ts,tsx}, docs/**", ["**/*.{ts,tsx}", "docs/**"]),
        ('globs: ["*.py", "*.pyi"]', ["*.py", "*.pyi"]),
        ("globs: [*.py, *.pyi]", ["*.py", "*.pyi"]),
        ("globs: *.ts\nalwaysApply: true", []),
        ("globs:\nalwaysApply: false", []),
        ('paths:\n  - "src/**"\n  - **/*.go', ["src/**", "**/*.go"]),
    ],
)
def test_globs_as_people_write_them(keys, globs):
    assert globs_of(split(f"---\n{keys}\n---\n- Use pnpm\n")[0]) == globs


def test_rules_between_two_ruled_lines_are_no_front_matter():
    assert split("---\n- Use pnpm\n---\n")[0] == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    path = tmp_path / "a.md"
    path.write_bytes("---\npaths: src/**\n---\n- Use pnpm\n".replace("\n", newline).encode(encoding))
    [document] = read_documents([str(path)]).documents
    assert (document.paths, document.outline.rules[0][:2]) == (["src/**"], ("Use pnpm", 4))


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
