"""The base of every recipe section, and the wording of its refusals."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from nnviz.errors import Error, suggestion


class BadKey(ValueError):
    """A complaint about one key of the section being checked."""

    def __init__(self, key: object, reason: str) -> None:
        super().__init__(reason)
        self.key = key


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            for key in given:
                if key not in cls.model_fields:
                    raise BadKey(key, f"unknown key. {suggestion(key, cls.model_fields)}")
        return given


def one_of(names: Collection[str]) -> AfterValidator:
    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"{name[:60]!r} is not a choice. {suggestion(name, names)}")
        return name

    return AfterValidator(check)


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false.")
    return value


NUMERIC = BeforeValidator(_not_a_flag)

_PLAIN = {
    "missing": "is required.",
    "model_type": "should be a section of keys and values.",
    "tuple_type": "should be a list.",
}


@contextmanager
def explained() -> Iterator[None]:
    """Turn pydantic's report into one `Error` that gives the path and the reason."""
    try:
        yield
    except ValidationError as report:
        first = report.errors()[0]
        raise Error(f"{_path(first)}: {_reason(first)}") from None


def _cause(problem: Mapping[str, Any]) -> Any:
    """The exception behind the problem, if one of our own checks raised it."""
    return problem.get("ctx", {}).get("error")


def _path(problem: Mapping[str, Any]) -> str:
    keys = list(problem["loc"])
    cause = _cause(problem)
    if isinstance(cause, BadKey):
        keys.append(cause.key)
    path = ".".join(str(key)[:60] for key in keys)
    return path or "The recipe"


def _reason(problem: Mapping[str, Any]) -> str:
    cause = _cause(problem)
    reason = str(cause) if cause else _PLAIN.get(problem["type"])
    if reason:
        return reason
    message = problem["msg"].removeprefix("Input ")
    given = str(problem["input"])[:60]
    return f"{message} (got {given})."
