"""Fitting problems in PEtab, formats 1 and 2.

>>> import cytoforge
>>> problem = cytoforge.petab.load("problem.yaml")
>>> problem.objective(problem.nominal)
>>> fit = problem.fit(starts=1000, seed=1)
"""

from __future__ import annotations

import os
from typing import Unpack

from . import _native
from ._listener import Listener
from ._options import ProblemOptions, StrPath, given_keywords, lasting
from ._problem import Problem

__all__ = ["Problem", "load"]


def load(path: StrPath, **options: Unpack[ProblemOptions]) -> Problem:
    """Reads and checks a PEtab problem, or opens the program folder that `cytoforge generate` wrote for one.

    The problem keeps the text of its files, so later edits do not reach it.

    Args:
        path: The problem's YAML file, or the folder.
        **options: `method`, `set`, `rtol`, `atol`, `max_step`, `max_work`, `device`, `threads`, `strict` and
            `templates`, as in `Model.simulate`. `set` fixes a parameter that the table estimates. They hold for the
            objective, and for every fit that does not override them. By default the objective is stricter than a
            search, with `rtol=1e-9` and `max_work=1e6`.

    Raises:
        FileNotFoundError: There is no such file.
        CytoforgeError: The problem is faulty. Each of the `diagnostics` has the file, row and column of a fault.
    """
    keywords = lasting(given_keywords("load", options, ProblemOptions))
    os.stat(path)
    return Problem(_native.Model.open(Listener(), path, []), None, keywords)


Problem.__module__ = __name__
