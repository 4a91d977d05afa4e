"""What people call things, and what a guard must watch for each. Data only."""

from __future__ import annotations

from typing import Any

Guard = dict[str, Any]

SUBCOMMAND_PROGRAMS = """git gh npm pnpm yarn bun deno pip pip3 pipx uv poetry pipenv conda cargo
    docker docker-compose podman kubectl helm terraform tofu pulumi cdk prisma brew apt apt-get
    aws gcloud az gradle mvn dotnet composer gem rails rake alembic systemctl supabase vercel
    wrangler firebase flutter ruff make go just mix bundle""".split()
PROGRAMS = [
    *SUBCOMMAND_PROGRAMS,
    *"""npx bunx python python3 sudo rm rmdir mv cp grep rg sed awk curl wget chmod chown pkill
    killall rsync scp ssh pytest rspec tsc eslint prettier flake8 pylint mypy pyright isort vim
    nano ls dd xargs mkdir ln tee shred vitest tox mocha webpack vite sbt psql mysql sqlite3
    ansible launchctl crontab xcodebuild gofmt rustfmt golangci-lint rubocop shellcheck latexmk
    pdflatex virtualenv ts-node nohup perl find cat kill node black jest tar touch sleep head tail
    cd echo podman-compose""".split(),
]
# Also ordinary words, so they count only as code, with more words of a command, or after "run" or "use".
AMBIGUOUS_PROGRAMS = (
    "find cat make go just kill node black tar touch sleep head tail cd echo rails gem mix bundle".split()
)
SUBCOMMANDS = """add apply branch build check checkout cherry-pick ci clean clippy commit compose
    create db delete deploy destroy dev down drop exec fetch fix fmt format freeze generate audit
    init install lint merge migrate mod plan pop pr prune publish pull push rebase release remove
    reset restore revert rm run start stash switch sync system tag test tidy typecheck uninstall
    up update upgrade validate vet volume pip worktree""".split()
# A ban on the key does not mean these, which change nothing.
HARMLESS_USES = {
    "npm": ["npm view", "npm info", "npm whoami", "npm ls", "npm --version"],
    "pip": ["pip list", "pip show"],
    "git restore": ["git restore --staged"],
    "git stash": ["git stash list", "git stash show"],
}
HARMFUL_EVEN_SO = {"git restore": ["git restore --staged --worktree"]}
# "Always use" one of the keys rules out its value.
RIVALS = {
    "pnpm": ["npm", "yarn"],
    "yarn": ["npm", "pnpm"],
    "bun": ["npm install", "yarn", "pnpm"],
    "uv": ["pip install", "poetry"],
    "poetry": ["pip install"],
    "conda": ["pip install"],
}
JOBS = {
    "e2e": r"(?:e2e|end-to-end)(?: tests?| suite)?",
    "test": r"(?:unit )?tests?(?: suite)?|specs|单元测试|测试|单测",
    "lint": r"lint(?:ers?|ing)?",
    "typecheck": r"type[- ]?check(?:s|er|ing)?|类型检查",
    "format": r"format(?:ter|ting)?|格式化",
    "build": r"(?:re)?builds?|构建|编译",
    "serve": r"dev(?:elopment)? servers?|开发服务器?",
    "migrate": r"(?:db |database )?migrations?|迁移",
    "deploy": r"deploy(?:s|ing|ments?)?|部署",
}


def _runs(*commands: str, **keys: object) -> list[Guard]:
    return [{"command": command, **keys} for command in commands]


_WORK = r"(?: (?:any |the |your |my )?(?:code|changes|work|anything))?"
_PACKAGE = (
    r"(?:an? |any )?(?:new |extra |third[- ]party )*(?:dependenc(?:y|ies)|deps?|packages?|librar(?:y|ies))"
)
_NAMES_A_PACKAGE = r"\b(?:install|add|i)(?: +-\S+)* +(?<!-r )(?<!-e )[@A-Za-z]"
# A deed, what does it, and the words with which a user asks for it.
DEEDS: dict[str, tuple[list[Guard], str]] = {
    r"force[- ]?push(?:es|ing)?|push(?:ing)? (?:--force|-f)|强制推送|强推": (
        _runs("git push --force"),
        "force push",
    ),
    r"hard[- ]resets?|reset --hard": (_runs("git reset --hard"), "reset"),
    r"amend(?:ing)?(?: (?:a |existing |previous )?commits?)?": (_runs("git commit --amend"), "amend"),
    r"(?:commit with )?--no-verify|(?:skip|bypass)\w* (?:the )?(?:(?:pre-commit|git|commit) )?hooks?": (
        _runs("git commit --no-verify", "git push --no-verify"),
        "no-verify, skip the hooks",
    ),
    r"merge commits": (_runs("gh pr merge --merge", "git merge --no-ff"), "merge commit"),
    rf"(?:(?:mak|creat)\w+ (?:a )?)?(?:auto-?)?commit(?:s|ting)?{_WORK}|提交(?:代码)?": (
        _runs("git commit"),
        "commit, 提交",
    ),
    rf"(?:auto-?)?push(?:es|ing)?{_WORK}(?: to (?:the )?(?:remote|origin|github))?|推送(?:代码)?": (
        _runs("git push"),
        "push, 推送",
    ),
    r"merg(?:e|ing) (?:an? |any |the )?(?:PR|pull request)s?": (_runs("gh pr merge"), "merge, 合并"),
    rf"merg(?:e|ing){_WORK}|合并": (_runs("git merge", "gh pr merge"), "merge, 合并"),
    r"rebas(?:e|ing)": (_runs("git rebase"), "rebase"),
    rf"stash(?:ing)?{_WORK}": (_runs("git stash"), "stash"),
    r"(?:open|creat|rais|submit)\w* (?:an? |any |the )?(?:PR|pull request)s?|(?:创建|提|开) ?PR": (
        _runs("gh pr create"),
        "PR, pull request",
    ),
    r"(?:creat|mak)\w+ (?:an? |any )?(?:new )?branch(?:es)?|(?:新建|创建)分支": (
        _runs("git checkout -b", "git switch -c"),
        "branch, 分支",
    ),
    r"delet\w+ (?:an? |any )?branch(?:es)?|删除?分支": (
        _runs("git branch -d", "git branch -D", "git push --delete"),
        "delete, remove, 删",
    ),
    r"(?:delet|remov)\w+ (?:an? |any |my )?(?:files?|anything)(?: or folders)?|删除?(?:任何)?文件": (
        _runs("rm", "git rm"),
        "delete, remove, rm, clean up, 删",
    ),
    rf"(?:(?:add|install|introduc)\w* |(?=new )){_PACKAGE}|(?:安装|添加|引入|加|装)新?的?(?:依赖包?|包)": (
        [
            *_runs("npm install", "pip install", regex=_NAMES_A_PACKAGE),
            *_runs("pnpm add", "yarn add", "bun add", "uv add", "poetry add", "cargo add", "go get"),
        ],
        "install, add a dependency, add a package, 安装",
    ),
    r"publish(?:ing)?(?: (?:the |a )?packages?| to npm)?": (
        _runs("npm publish", "pnpm publish", "cargo publish", "uv publish", "twine upload"),
        "publish, release, 发布",
    ),
    r"(?:put|creat|add)\w* (?:new )?files (?:in|to|at) the (?:repo |project )?root": (
        [{"path": "/?*.*", "new": True}],
        "root",
    ),
    r"(?:search|brows)\w+ the (?:web|internet)|web search(?:es)?": (
        [{"tool": "WebSearch"}],
        "search, look up",
    ),
    r"(?:spawn|launch)\w* (?:sub-?)?agents?|sub-?agents?": (
        [{"tool": "Agent"}, {"tool": "Task"}],
        "subagent, agent",
    ),
    r"(?:edit|modify)\w* files (?:with|using) sed|sed (?:to edit|for editing)(?: files)?": (
        _runs("sed -i"),
        "sed",
    ),
    r"apologi[sz](?:e|ing)|apologies|道歉": (
        [{"reply": True, "regex": r"(?i)\b(?:sorry|I apologi[sz]e|apologies)\b|抱歉|对不起"}],
        "apologise",
    ),
}

_TYPESCRIPT, _JAVASCRIPT = "*.{ts,tsx}", "*.{js,jsx,mjs,cjs,ts,tsx}"
CODE: dict[str, Guard] = {
    r"any types?|`any`(?: types?)?|any(?= in typescript)": {
        "regex": r"(?::\s*|\bas |<)any\b",
        "path": _TYPESCRIPT,
    },
    r"`?var`?": {"regex": r"(?m)(?:^|[;({]|export)\s*var\s+\w", "path": _JAVASCRIPT},
    r"`?enums?`?": {"regex": r"\benum \w+ *\{", "path": _TYPESCRIPT},
    r"default exports?": {"text": "export default", "path": _JAVASCRIPT},
    r"inline styles?": {"regex": r"""\bstyle=["{]""", "path": "*.{jsx,tsx,html,vue,svelte}"},
    r"`?print`?(?= statements| calls| debugging)|print(?:s\b|$)": {"regex": r"(?<![\w.])print\("},
    r"bare `?except[:s]?`?(?: clauses| blocks)?": {"regex": r"\bexcept\s*:", "path": "*.py"},
    r"(?:wildcard|star) imports?": {"regex": r"\bfrom \S+ import \*", "path": "*.py"},
    r"relative imports?": {"regex": r"(?m)^\s*from \.[\w.]* import", "path": "*.py"},
    r"TODO(?:s| comments?)?": {"regex": r"\bTODO\b"},
    r"FIXME(?:s| comments?)?": {"regex": r"\bFIXME\b"},
    r"`?\.(?:skip)`?": {"regex": r"\b(?:it|test|describe|mark)\.skip\b"},
    r"`?\.(?:only)`?": {"regex": r"\b(?:it|test|describe)\.only\b"},
    r"`?(?:xit|xdescribe)`?": {"regex": r"\bx(?:it|describe)\("},
    r"(?:# ?)?type: ?ignore": {"regex": r"# *type: *ignore"},
    r"(?:# ?)?noqa": {"regex": r"# *noqa"},
}
LIBRARIES = "lodash underscore moment axios jquery enzyme requests unittest pandas styled-components".split()

EMOJI = "[\U0001f300-\U0001faff☀-➿⭐]"
IN_CHINESE: Guard = {"reply": True, "lacks": "[一-鿿]", "unless_asked": ["English", "英文", "英语"]}
ATTRIBUTION = r"(?i)co-authored-by|generated with \[?claude"
# Words that could stand in a reply, a commit message or a file.
PROSE = {
    r"emojis?|表情符号|表情": EMOJI,
    r"em[- ]?dash(?:es)?|破折号": "—",
    r"(?:issue|ticket) (?:numbers?|references?|refs?)": r"#\d+",
    r"signed[- ]off[- ]by": "(?i)signed-off-by",
    r"exclamation (?:mark|point)s?": r"\w!(?:\s|$)",
    r"co-?author(?:ed|s)?(?:[- ]by)?|yourself as (?:a )?co-?author|(?:claude(?: code)?|ai) "
    r"(?:attribution|signature)s?|claude(?= in )"
    r"|generated with claude(?: code)?": ATTRIBUTION,
}

TESTS = ["test/", "tests/", "__tests__/", "test_*", "*_test.*", "*.test.*", "*.spec.*"]
FOLDERS = ("src", "lib", "dist", "vendor", "node_modules")  # Named without their slash.
ASKING_FOR_DOCUMENTS = ["readme", "markdown", "doc", "docs", "document", "文档"]
DOCUMENTS = ["*.md", "*.mdx", "*.rst"]
FILES = {
    r"lock ?files?|锁文件": "{*.lock,package-lock.json,pnpm-lock.yaml,go.sum}",
    r"change ?log(?!\.)": "{CHANGELOG,Changelog,changelog,CHANGES}*",
    r"readmes?(?!\.)": "README*",
    r"(?:markdown|md|documentation|summary)(?: \.?md| markdown)?(?= files?| doc| ?文[件档])": "*.md",
    r"(?:existing |old |applied )?migrations?(?![/.])": "**/migrations/**",
    r"(?:the )?tex(?![/.])": "*.tex",
    r"(?:python|py)(?= files?| code| ?文件| ?代码|$)": "*.py",
    r"(?:typescript|ts)(?= files?| code| ?文件|$)": _TYPESCRIPT,
    r"(?:javascript|js)(?= files?| code| ?文件|$)": "*.{js,jsx}",
    r"go(?= files?| code| ?文件)": "*.go",
    r"(?:css|stylesheets?)(?= files?|$)": "*.{css,scss,less}",
    r"rust(?= files?| code|$)": "*.rs",
    r"(?:shell|bash)(?= scripts?)": "*.sh",
}
