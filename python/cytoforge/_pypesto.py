"""A problem as pyPESTO takes it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pypesto

if TYPE_CHECKING:
    from ._problem import Problem


class Objective(pypesto.ObjectiveBase):  # type: ignore[misc]
    """Does one simulation for each call, with only the derivatives that the call asks for."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.names)
        self.problem = problem

    def check_mode(self, mode: str) -> bool:
        return mode == "mode_fun"

    def check_sensi_orders(self, sensi_orders: tuple[int, ...], mode: str) -> bool:
        return self.check_mode(mode) and max(sensi_orders, default=0) <= 2

    def call_unprocessed(
        self, x: Any, sensi_orders: tuple[int, ...], mode: str, return_dict: bool, **_: Any
    ) -> dict[str, Any]:
        found = self.problem.evaluate(x, max(sensi_orders, default=0))
        return {("fval", "grad", "hess")[order]: found[order] for order in sensi_orders}


def as_pypesto(problem: Problem) -> Any:
    lower, upper = problem.bounds.T
    return pypesto.Problem(Objective(problem), lower, upper, x_names=problem.names, x_scales=problem.scales)
