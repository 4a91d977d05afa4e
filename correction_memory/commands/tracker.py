"""The helper behind compat/correction-tracker.js. Not a public command: arguments come as JSON on stdin."""

from collections.abc import Callable
from typing import Optional

import typer
from pydantic import BaseModel, ValidationError

from .. import api
from ..errors import InvalidInputError
from .common import print_json, read_stdin

tracker = typer.Typer()


class _Request(BaseModel):
    agent_type: str
    workspace_root: Optional[str] = None


class _Log(_Request):
    issue: str
    correction: str
    session_channel: str = "unknown"


class _Get(_Request):
    limit: int = 5


class _Mark(_Request):
    ts: str


@tracker.command()
def log() -> None:
    _answer(_Log, api.log_correction)


@tracker.command()
def get() -> None:
    _answer(_Get, api.get_corrections)


@tracker.command()
def preamble() -> None:
    _answer(_Request, api.build_correction_preamble)


@tracker.command()
def mark() -> None:
    _answer(_Mark, api.mark_applied)


def _answer(shape: type[_Request], function: Callable[..., object]) -> None:
    try:
        request = shape.model_validate_json(read_stdin())
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInputError(
            f"{'.'.join(map(str, first['loc'])) or 'The input'}: {first['msg']}."
        ) from None
    print_json(function(**request.model_dump()))
