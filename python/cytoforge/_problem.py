"""A fitting problem as an objective function."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, Unpack

from . import _display, _native
from ._diagnostics import usage_error
from ._fit import Fit, run_fit
from ._listener import Fields, Listener
from ._options import FitOptions, as_options, given_keywords, merge
from ._result import optional_module

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import ArrayLike, NDArray

    from ._data import Data


class Problem:
    """A model with measurements and parameters to estimate, from `petab.load` or `Model.problem`.

    A parameter vector `x` has an entry for each of `names`, on its scale: a parameter whose scale is "log10" is given
    as its logarithm. `scale` and `unscale` convert. Wherever one vector is taken, so is a matrix with a vector in each
    row, and the result then has a first axis more. One call with a matrix is far quicker than a loop of calls.

    No call changes a problem, and threads may share one. A pickle holds the text of its files.
    """

    def __init__(
        self, model: _native.Model, data: Data | None, keywords: dict[str, Any], known: Collection[Fields] = ()
    ) -> None:
        listener = Listener(known)
        self._model = model
        self._data = data
        self._keywords = keywords
        self._native = _native.Problem.open(listener, model, as_options(keywords), data)
        self._facts = self._native.facts()
        # Later calls do not repeat these.
        self._warnings = frozenset([*known, *listener.issued])

    @property
    def names(self) -> list[str]:
        """The ids of the estimated parameters, in the order of their table."""
        return list(self._facts["names"])

    @property
    def scales(self) -> list[str]:
        """The scale of each estimated parameter: "lin", "log" or "log10"."""
        return list(self._facts["scales"])

    @property
    def bounds(self) -> NDArray[np.float64]:
        """The scaled lower and upper bound of each parameter, in the two columns that SciPy takes."""
        import numpy as np

        return np.array(self._facts["bounds"]).reshape(-1, 2)

    @property
    def nominal(self) -> NDArray[np.float64]:
        """The vector of the nominal values, scaled."""
        import numpy as np

        return np.array(self._facts["nominal"])

    def scale(self, values: Mapping[str, ArrayLike] | pd.DataFrame | ArrayLike) -> NDArray[np.float64]:
        """The vectors that stand for plain values.

        Args:
            values: Values in the order of `names`; or by name, as in `Fit.values` or `fit["starts"]`. A parameter
                that a dict leaves out has its nominal value.
        """
        import numpy as np

        given: Any = values
        if hasattr(given, "items"):
            unknown = [str(name) for name, _ in given.items() if name not in self._facts["names"]]
            if unknown and not hasattr(given, "columns"):
                raise usage_error(f"`{unknown[0]}` is not estimated", f"the problem has {', '.join(self.names[:50])}")
            if hasattr(given, "columns") and (missing := [name for name in self.names if name not in given.columns]):
                raise usage_error(f"the data frame has no column `{missing[0]}`")
            nominal = zip(self.names, self.unscale(self.nominal), strict=True)
            given = np.stack(np.broadcast_arrays(*(given.get(name, own) for name, own in nominal)), axis=-1)
        plain = self._vectors(given)
        return self._native.scaled(plain.reshape(-1)).reshape(plain.shape)

    def unscale(self, x: ArrayLike) -> NDArray[np.float64]:
        """The plain values that vectors stand for."""
        points = self._vectors(x)
        return self._native.unscaled(points.reshape(-1)).reshape(points.shape)

    def draw_starts(self, count: int, seed: int | None = None) -> NDArray[np.float64]:
        """A matrix of vectors from the initialisation priors, which by default are uniform between the bounds."""
        import numpy as np

        probabilities = np.random.default_rng(seed).random((count, len(self._facts["names"])))
        return self._native.starts(probabilities.reshape(-1)).reshape(probabilities.shape)

    def objective(self, x: ArrayLike) -> Any:
        """The negative log-likelihood, plus the negative log of the objective priors.

        It is a float for one vector, and an array for a matrix. It is infinite where a simulation fails, and
        `simulate` then raises the cause. The bounds are left to the caller.
        """
        return self.evaluate(x, 0)[0]

    def gradient(self, x: ArrayLike) -> NDArray[np.float64]:
        """The exact derivatives of the objective by the scaled parameters. They are `nan` where it is infinite."""
        gradient: NDArray[np.float64] = self.evaluate(x, 1)[1]
        return gradient

    def evaluate(self, x: ArrayLike, order: int = 1) -> tuple[Any, ...]:
        """The objective and its gradient from one simulation, as `scipy.optimize.minimize` takes them with `jac=True`.

        Args:
            x: A vector, or a matrix of them.
            order: 0 gives the objective alone. 2 adds the Gauss-Newton matrix, which stands in for the Hessian.
        """
        if order not in (0, 1, 2):
            raise usage_error(f"`order` is 0, 1 or 2, not {order!r}")
        points = self._vectors(x)
        *outer, n = points.shape
        flat = self._native.evaluate(Listener(self._warnings), points.reshape(-1), outer[0] if outer else 1, order)
        values, *derivatives = (
            array.reshape(outer + [n] * rank) if rank else array for rank, array in enumerate(flat[: order + 1])
        )
        return (values if outer else float(values[0]), *derivatives)

    def simulate(self, x: ArrayLike | None = None) -> pd.DataFrame:
        """A row for each measurement with its `simulation`, `sigma` and `residual`, as `fit["residuals"]` has them.

        Args:
            x: One vector; by default the nominal values.

        Raises:
            CytoforgeError: The vector has no likelihood.
        """
        from ._arrays import decode

        point = self._vectors(self.nominal if x is None else x)
        if point.ndim != 1:
            raise usage_error("`simulate` takes one vector, and not a matrix")
        columns = self._native.simulate(Listener(self._warnings), point)
        frame: pd.DataFrame = optional_module("pandas", "pandas").DataFrame(decode(columns))
        return frame

    def fit(self, **options: Unpack[FitOptions]) -> Fit:
        """Searches for the best parameters from many starts. Other threads run meanwhile, and Ctrl-C stops it.

        Args:
            **options: The long options of `cytoforge fit`, which `Model.fit` describes.
        """
        keywords = merge(self._keywords, given_keywords("fit", options, FitOptions))
        return run_fit(self._model, self._data, keywords, self._warnings)

    def to_pypesto(self) -> Any:
        """The problem as a `pypesto.Problem`, with its gradient, and the Gauss-Newton matrix for its Hessian."""
        from ._pypesto import as_pypesto

        return as_pypesto(self)

    def __repr__(self) -> str:
        return _display.as_text(*self._summary())

    def _repr_html_(self) -> str:
        heading, notes, rows = self._summary()
        return _display.as_html(heading, notes, ["name", "scale", "bounds", "nominal"], rows)

    def _summary(self) -> tuple[str, list[str], list[list[str]]]:
        facts = self._facts
        plain = self.unscale([*self.bounds.T, self.nominal]).T
        rows = [
            [name, scale, f"{lower:.6g} to {upper:.6g}", f"{nominal:.6g}"]
            for name, scale, (lower, upper, nominal) in zip(self.names, self.scales, plain, strict=True)
        ]
        title = f" {facts['title']!r}" if facts["title"] else ""
        return f"cytoforge.petab.Problem{title}: {facts['language']}", ["; ".join(facts["contents"])], rows

    def _vectors(self, x: Any) -> NDArray[np.float64]:
        import numpy as np

        if hasattr(x, "items") and any(isinstance(key, str) for key, _ in x.items()):
            raise TypeError("a parameter vector has no names; `Problem.scale` makes one of plain values by name")
        points, n = np.array(x, dtype=np.float64, order="C"), len(self._facts["names"])
        if points.ndim not in (1, 2) or points.shape[-1] != n:
            help = f"give the shape ({n},) for one vector, or (m, {n}) for m of them"
            raise usage_error(f"the problem estimates {n} parameters, but the array has the shape {points.shape}", help)
        return points

    def __getstate__(self) -> tuple[Any, ...]:
        return self._model.to_bytes(Listener()), self._data, self._keywords, self._warnings

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        Problem.__init__(self, _native.Model.from_bytes(Listener(), state[0]), *state[1:])

    def __deepcopy__(self, memo: dict[int, Any]) -> Problem:
        """A problem never changes, and a copy would have to load its compiled code again."""
        return self
