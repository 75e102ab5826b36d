"""Turns keywords into the engine's options, which have the command's long names and are validated by the engine."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, Literal, TypeAlias, TypedDict

from ._diagnostics import usage_error

StrPath: TypeAlias = str | os.PathLike[str]
# An option's long name, and its value as text. A flag has no value.
Option: TypeAlias = tuple[str, str | None]
# "WHEN:NAME=FORMULA", or a pair of one or more times and "NAME=FORMULA".
Change: TypeAlias = str | tuple[float | Iterable[float], str]
# The bounds of each name, perhaps with "log" after them; or texts such as "k=0.01:100:log".
Estimates: TypeAlias = Mapping[str, Sequence[float | str]] | str | Sequence[str]

_FLAGS = frozenset(
    {
        "all",
        "continue_steps",
        "each",
        "first",
        "last_row",
        "nominal",
        "over_sets",
        "phases",
        "preequilibrate",
        "resume",
        "sobol",
        "steady",
        "strict",
        "trace",
    }
)
_PATHS = frozenset({"folder", "from_", "parameters", "params", "save_state", "snapshots", "state", "templates"})


class ProgramOptions(TypedDict, total=False):
    """The keywords that shape a model's program. `Model.simulate` describes them."""

    method: str | None
    set: Mapping[str, float] | None
    to: str | Sequence[str] | None
    at: str | Sequence[Change] | None
    precision: Literal["double", "single"] | None
    scale: float | Literal["avogadro"] | None
    semantics: str | None
    parameters: StrPath | None
    dialect: str | None
    include: StrPath | Sequence[StrPath] | None
    preequilibrate: bool | None
    steady: bool | None
    strict: bool | None
    templates: StrPath | None
    seed: int | None


class ProblemOptions(TypedDict, total=False):
    """The keywords that shape a problem's objective. `Model.simulate` describes them."""

    method: str | None
    set: Mapping[str, float] | None
    rtol: float | None
    atol: float | None
    max_step: float | None
    max_work: float | None
    device: Literal["auto", "gpu", "cpu"] | None
    threads: int | None
    strict: bool | None
    templates: StrPath | None


class FitOptions(ProblemOptions, total=False):
    """The keywords of a fit. `Model.fit` describes them."""

    starts: int | None
    nominal: bool | None
    group: int | None
    max_iterations: int | None
    profile: bool | str | Sequence[str] | None
    level: float | None
    sample: int | None
    chains: int | None
    temperatures: int | None
    warmup: int | None
    thin: int | None
    from_: StrPath | None
    particles: int | None
    simulations: float | None
    at: str | Sequence[Change] | None
    precision: Literal["double", "single"] | None
    scale: float | Literal["avogadro"] | None
    epsilon: float | None
    parameters: StrPath | None
    dialect: str | None
    accuracy: int | None
    inconsistent: Literal["stop", "random"] | None
    state: StrPath | None
    include: StrPath | Sequence[StrPath] | None
    seed: int | None
    folder: StrPath | None
    resume: bool | None
    progress: bool | None


def given_keywords(function: str, keywords: Mapping[str, Any], known: Any) -> dict[str, Any]:
    """The keywords that were given a value. One that the TypedDict `known` lacks is refused as Python refuses one."""
    for name in keywords:
        if name not in known.__optional_keys__:
            raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")
    return {name: value for name, value in keywords.items() if value is not None}


def lasting(keywords: dict[str, Any]) -> dict[str, Any]:
    """Keywords that keep their meaning when the caller changes its dict or its working folder."""
    if "set" in keywords:
        keywords["set"] = settings(keywords["set"])
    if "to" in keywords:
        keywords["to"] = list(listed(keywords["to"]))
    if "at" in keywords:
        keywords["at"] = [change for _, change in as_options({"at": keywords["at"]})]
    if "include" in keywords:
        keywords["include"] = [os.path.abspath(folder) for folder in listed(keywords["include"])]
    return keywords | {name: os.path.abspath(keywords[name]) for name in keywords.keys() & {"parameters", "templates"}}


def merge(earlier: Mapping[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """Later keywords replace earlier ones, but `set` is merged name by name."""
    if not earlier:
        return later
    merged = {**earlier, **later}
    if "set" in earlier and "set" in later:
        merged["set"] = {**earlier["set"], **settings(later["set"])}
    return merged


def settings(value: Any) -> dict[str, Any]:
    """The value of `set`, which may also be a pandas Series."""
    if not hasattr(value, "items"):
        raise TypeError(f"`set` takes a dict of names and numbers, not {type(value).__name__}")
    return dict(value.items())


def listed(value: Any) -> Iterable[Any]:
    """The value of a keyword that takes one item or several."""
    return [value] if isinstance(value, str | os.PathLike) else value


def as_options(keywords: Mapping[str, Any]) -> list[Option]:
    options: list[Option] = []
    for keyword, value in keywords.items():
        if keyword == "set":
            options += [("set", f"{name}={_number(name, number)}") for name, number in settings(value).items()]
        elif keyword in ("select", "measure", "draw", "sweep"):
            if isinstance(value, Mapping):
                value = [f"{name}={formula}" for name, formula in value.items()]
            items = [(keyword, str(item)) for item in listed(value)]
            if keyword in ("select", "measure") and not items:
                raise usage_error(f"`{keyword}` is empty", "leave it out for the default columns")
            options += items
        elif keyword == "estimate":
            options += [(keyword, text) for text in _estimates(value)]
        elif keyword == "value_names":
            options += [("value-names", text) for text in _value_names(value)]
        elif keyword == "profile":
            if isinstance(value, str | Iterable):
                options += [(keyword, str(name)) for name in listed(value)]
            elif value:
                options.append((keyword, None))
        elif keyword == "at":
            options += [(keyword, _change(change)) for change in listed(value)]
        elif keyword == "times":
            options.append((keyword, f"@{os.fspath(value)}" if isinstance(value, os.PathLike) else _times(value)))
        elif keyword == "quantiles":
            is_one = isinstance(value, str) or not hasattr(value, "__iter__")
            options += [(keyword, _text(percent)) for percent in ([value] if is_one else value)]
        elif keyword == "to":
            if not (names := [str(name) for name in listed(value)]):
                raise usage_error("`to` is empty", "name the parameters or initial values to differentiate by")
            options += [(keyword, name) for name in names]
        elif keyword == "include":
            options += [(keyword, os.fspath(folder)) for folder in listed(value)]
        elif keyword in _FLAGS:
            if value:
                options.append((keyword.replace("_", "-"), None))
        else:
            text = os.fspath(value) if keyword in _PATHS else _text(value)
            options.append((keyword.removesuffix("_").replace("_", "-"), text))
    return options


def _estimates(value: Any) -> list[str]:
    if not isinstance(value, Mapping):
        return [str(text) for text in listed(value)]
    for name, bounds in value.items():
        if not isinstance(bounds, Iterable):
            raise TypeError(f'`estimate` needs bounds for `{name}`, as in (0, 10) or (0.01, 100, "log")')
    return [f"{name}={':'.join(map(_text, listed(bounds)))}" for name, bounds in value.items()]


def _value_names(value: Any) -> list[str]:
    if not isinstance(value, Mapping):
        return [str(text) for text in listed(value)]
    texts = []
    for variable, names in value.items():
        if isinstance(names, str) or not isinstance(names, Iterable):
            raise TypeError(f"`value_names` needs a list of names for `{variable}`, or a dict of them by value")
        pairs = names.items() if isinstance(names, Mapping) else enumerate(names)
        texts.append(f"{variable}=" + ",".join(f'{operator.index(number)}:"{name}"' for number, name in pairs))
    return texts


def _times(value: Any) -> str:
    """One time or several, or their text."""
    is_list = isinstance(value, Iterable) and not isinstance(value, str) and getattr(value, "ndim", 1) > 0
    return ",".join(map(_text, value)) if is_list else _text(value)


def _change(change: Any) -> str:
    if isinstance(change, str):
        return change
    if not (isinstance(change, Sequence) and len(change) == 2 and isinstance(change[1], str)):
        raise TypeError(f'`at` takes a list of texts such as "12:A=0" or of pairs such as (12, "A=0"), not {change!r}')
    return f"{_times(change[0])}:{change[1]}"


def _text(value: Any) -> str:
    """Text that reads back as the same value. A float such as 1e6 is written as the whole number that it is."""
    if isinstance(value, str | Integral) or not hasattr(value, "__float__"):
        return str(value)
    return repr(float(value)).removesuffix(".0")


def _number(name: str, value: Any) -> str:
    if isinstance(value, float):
        return repr(float(value))
    # Whole numbers keep all their digits, so that the engine can refuse one that a double would round.
    if isinstance(value, Integral):
        return str(int(value))
    if hasattr(value, "__float__") and getattr(value, "ndim", 0) == 0:
        return repr(float(value))
    raise TypeError(
        f"`set` needs one number for `{name}`, not {type(value).__name__}; `params` and `sweep` take several"
    )
