"""Simulates biological models on the GPU or the CPU, by writing and compiling CUDA for each model alone.

>>> import cytoforge
>>> model = cytoforge.load("enzyme.xml")
>>> result = model.simulate(end=100, steps=50, set={"k_cat": 0.8})
>>> result["P"].shape
(51,)
"""

from . import petab
from ._diagnostics import CytoforgeError, CytoforgeWarning, Diagnostic, UsageError
from ._fit import Fit
from ._model import Model, load, loads
from ._native import __version__
from ._result import Result

__all__ = [
    "CytoforgeError",
    "CytoforgeWarning",
    "Diagnostic",
    "Fit",
    "Model",
    "Result",
    "UsageError",
    "__version__",
    "load",
    "loads",
    "petab",
]

# Tracebacks and pickles name these classes by their public path, so that the private modules may change.
for _public in (CytoforgeError, CytoforgeWarning, Diagnostic, Fit, Model, Result, UsageError):
    _public.__module__ = __name__
