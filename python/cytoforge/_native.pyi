"""The engine, from crates/cytoforge-python. It is no part of the package's interface."""

from typing import NotRequired, TypedDict, final, type_check_only

import numpy as np
from numpy.typing import NDArray

from ._arrays import Column, Trajectories
from ._data import Data
from ._listener import Listener
from ._options import Option, StrPath
from ._sets import Sets

__all__ = ["Model", "Problem", "__version__", "command_line"]
__version__: str

@type_check_only
class Description(TypedDict):
    family: str
    language: str
    title: str | None
    contents: list[str]

@type_check_only
class Solution(TypedDict):
    """A formula's solution has neither `trajectories` nor a `table`."""

    # As JSON.
    summary: str
    failed_sets: list[int]
    trajectories: NotRequired[Trajectories]
    # The command's table, and the set of each row.
    table: NotRequired[tuple[list[Column], NDArray[np.uint64]]]
    # Each agent type's name and columns.
    agents: list[tuple[str, list[Column]]]

@type_check_only
class Fit(TypedDict):
    # As JSON.
    summary: str
    # By the names of their files, without the extension.
    tables: dict[str, list[Column]]
    answer: str

@type_check_only
class Facts(TypedDict):
    """The lists have the estimated parameters, and their numbers are scaled."""

    language: str
    title: str | None
    contents: list[str]
    names: list[str]
    scales: list[str]
    bounds: list[list[float]]
    nominal: list[float]

@final
class Problem:
    """Vectors lie end to end in its arrays."""

    @staticmethod
    def open(listener: Listener, model: Model, options: list[Option], data: Data | None) -> Problem: ...
    def facts(self) -> Facts: ...
    def scaled(self, values: NDArray[np.float64]) -> NDArray[np.float64]: ...
    def unscaled(self, points: NDArray[np.float64]) -> NDArray[np.float64]: ...
    def starts(self, probabilities: NDArray[np.float64]) -> NDArray[np.float64]: ...
    def evaluate(
        self, listener: Listener, points: NDArray[np.float64], count: int, order: int
    ) -> list[NDArray[np.float64]]: ...
    def simulate(self, listener: Listener, point: NDArray[np.float64]) -> list[Column]: ...

@final
class Model:
    @staticmethod
    def open(listener: Listener, path: StrPath, include: list[str]) -> Model: ...
    @staticmethod
    def from_text(listener: Listener, content: bytes, include: list[str]) -> Model: ...
    @staticmethod
    def from_bytes(listener: Listener, content: bytes) -> Model: ...
    def has_sensitivities(self) -> bool: ...
    def to_bytes(self, listener: Listener) -> bytes: ...
    def check(self, listener: Listener, options: list[Option]) -> Description: ...
    def values(self, listener: Listener, options: list[Option]) -> list[tuple[str, float, str | None]]: ...
    def to_sbml(self, listener: Listener, options: list[Option]) -> str: ...
    def files(self, listener: Listener, options: list[Option]) -> dict[str, str]: ...
    def generate(
        self, listener: Listener, options: list[Option], vary: list[str], folder: StrPath, force: bool
    ) -> None: ...
    def run(
        self,
        listener: Listener,
        options: list[Option],
        table: Sets | None,
        axes: list[tuple[str, NDArray[np.float64]]],
        keep_agents: bool,
    ) -> Solution: ...
    def fit(self, listener: Listener, options: list[Option], data: Data | None) -> Fit: ...

def command_line(arguments: list[str], launcher: list[str]) -> int: ...
