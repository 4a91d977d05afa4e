"""Runs the command line in this process, which is far quicker than starting one."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from correction_memory.commands.main import run


class Result(NamedTuple):
    status: int
    out: str
    err: str


class Commands:
    def __call__(self, *arguments, stdin="", fails=False):
        out, err, real_stdin = io.StringIO(), io.StringIO(), sys.stdin
        sys.stdin = io.TextIOWrapper(io.BytesIO(stdin.encode()), encoding="utf-8")
        try:
            with redirect_stdout(out), redirect_stderr(err):
                status = run([str(argument) for argument in arguments])
        finally:
            sys.stdin = real_stdin
        assert bool(status) == fails, err.getvalue()
        assert "Internal error" not in err.getvalue()
        return Result(status, out.getvalue(), err.getvalue())

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").out)

    def records(self, *filters):
        return self.json("list", *(filters or ["--all"]))

    def record(self, record_id):
        return next(record for record in self.records() if record["id"] == record_id)

    def log(self, correction, agent="global", *flags):
        return self.json("log", agent, "", correction, *flags)["id"]

    def propose(self, correction, *flags):
        return self.json("propose", correction, *flags)["id"]
