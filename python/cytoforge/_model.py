"""Loading a model, and all that can be done with one."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Unpack

from . import _data, _display, _native
from ._diagnostics import usage_error
from ._fit import Fit, run_fit
from ._listener import Listener
from ._options import (
    Change,
    Estimates,
    FitOptions,
    ProblemOptions,
    ProgramOptions,
    StrPath,
    as_options,
    given_keywords,
    lasting,
    listed,
    merge,
)
from ._problem import Problem
from ._result import Result

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike


def load(path: StrPath, **options: Unpack[ProgramOptions]) -> Model:
    """Reads and checks a model of any family, or opens a program folder that `Model.generate` wrote.

    The format is recognised from the content. The model keeps the text of its files, so later edits do not reach it.

    Args:
        path: The model file, or the folder.
        **options: `method`, `set`, `to`, `precision`, `scale`, `semantics`, `parameters`, `dialect`, `include`, `strict`,
            `templates` and `seed`, as in `Model.simulate`. They hold for every call that does not override them.

    Raises:
        FileNotFoundError: There is no such file.
        CytoforgeError: The model is faulty.
    """
    keywords = lasting(given_keywords("load", options, ProgramOptions))
    os.stat(path)
    return Model(_native.Model.open(Listener(), path, keywords.get("include", [])), keywords)


def loads(text: str | bytes, **options: Unpack[ProgramOptions]) -> Model:
    """Like `load`, for a model's text. Any files that it imports are looked for in the working folder."""
    keywords = lasting(given_keywords("loads", options, ProgramOptions))
    content = text.encode() if isinstance(text, str) else text
    return Model(_native.Model.from_text(Listener(), content, keywords.get("include", [])), keywords)


class Model:
    """A checked model, from `load` or `loads`.

    No call changes a model, and threads may share one. It is compiled on first use, and new values reuse that code.
    A pickle holds the text of its files, so it works on a machine that lacks them.
    """

    def __init__(self, native: _native.Model, keywords: dict[str, Any]) -> None:
        listener = Listener()
        self._native = native
        self._keywords = keywords
        self._description = native.check(listener, as_options(keywords))
        # Later calls do not repeat these.
        self._warnings = frozenset(listener.issued)

    @property
    def family(self) -> str:
        """One of "reactions", "agents", "pdp", "membranes" and "spiking". Later versions may add others."""
        return self._description["family"]

    @property
    def title(self) -> str | None:
        """The name that the model gives itself, if any."""
        return self._description["title"]

    @property
    def values(self) -> dict[str, float]:
        """A new dict of the model's named numbers, as they are at the start of a run, or `nan` if that is not known.

        These are the names for `set`, `params` and `sweep`. A reaction network also lists its rates and the results
        of its rules, which only `select` takes.
        """
        return {name: value for name, value, _ in self._values}

    @property
    def units(self) -> dict[str, str]:
        """A new dict of the unit of each name in `values` for which the model declares one."""
        return {name: unit for name, _, unit in self._values if unit is not None}

    def simulate(
        self,
        *,
        method: str | None = None,
        start: float | None = None,
        end: float | None = None,
        steps: int | None = None,
        dt: float | None = None,
        times: Iterable[float] | float | StrPath | None = None,
        every: int | None = None,
        last_row: bool | None = None,
        select: str | Sequence[str] | Mapping[str, str] | None = None,
        measure: str | Sequence[str] | Mapping[str, str] | None = None,
        stop_when: str | None = None,
        set: Mapping[str, float] | None = None,
        to: str | Sequence[str] | None = None,
        at: str | Sequence[Change] | None = None,
        preequilibrate: bool | None = None,
        steady: bool | None = None,
        all: bool | None = None,
        params: pd.DataFrame | Mapping[str, ArrayLike] | StrPath | None = None,
        sweep: Mapping[str, ArrayLike] | str | Sequence[str] | None = None,
        draw: Mapping[str, str] | str | Sequence[str] | None = None,
        sets: int | None = None,
        design: Literal["random", "lhs", "sobol"] | None = None,
        quantiles: float | Iterable[float] | None = None,
        over_sets: bool | None = None,
        sobol: bool | None = None,
        runs: int | None = None,
        each: bool | None = None,
        seed: int | None = None,
        streams: Literal["common", "independent"] | None = None,
        device: Literal["auto", "gpu", "cpu"] | None = None,
        threads: int | None = None,
        layout: str | None = None,
        memory: int | None = None,
        progress: bool | None = None,
        rtol: float | None = None,
        atol: float | None = None,
        max_step: float | None = None,
        max_work: float | None = None,
        step_size: float | None = None,
        epsilon: float | None = None,
        precision: Literal["double", "single"] | None = None,
        scale: float | Literal["avogadro"] | None = None,
        state: StrPath | None = None,
        save_state: StrPath | None = None,
        keep_agents: bool = True,
        snapshots: StrPath | None = None,
        snapshot_format: Literal["xml", "csv", "vtk"] | None = None,
        continue_steps: bool | None = None,
        value_names: Mapping[str, Sequence[str] | Mapping[int, str]] | str | Sequence[str] | None = None,
        include: StrPath | Sequence[StrPath] | None = None,
        parameters: StrPath | None = None,
        dialect: str | None = None,
        accuracy: int | None = None,
        inconsistent: Literal["stop", "random"] | None = None,
        phases: bool | None = None,
        semantics: str | None = None,
        trace: bool | None = None,
        first: bool | None = None,
        hours: float | None = None,
        strict: bool | None = None,
        templates: StrPath | None = None,
    ) -> Result:
        """Simulates the model. Other threads run meanwhile, and Ctrl-C stops it.

        The keywords are the long options of `cytoforge run`, with underscores, and None stands for the default.
        A keyword that the model's family or method has no use for is an error.

        Args:
            method: Reactions: "ode" (the default), "rk45", "rosenbrock", "euler", "ssa", "direct", "rssa" or "tau".
                Spiking systems: "simulate" or "explore". Formulas: "hybrid" or "stepwise".
            start: The time of the first row. The simulation itself starts at 0, or where `state` ended.
            end: The time of the last row; 10 after the simulation starts.
            steps: Reactions: `steps + 1` evenly spaced rows; 100. Other families: the most steps to take.
            dt: The time between rows, in place of `steps`.
            times: The times of the rows, in place of the four above: ascending numbers, a text such as
                "0,1..24/1", or a `Path` to a file of them.
            every: Other families than reactions: report step 0 and every so many steps; 1.
            last_row: Also report the step at which a run ends, if `every` passes it over.
            select: The columns. Reactions: "S" is an amount, "[S]" a concentration, and any other id its value.
                Agents: "A" is a count, and "mean(A.x)" a mean. P systems: "X{1,*}" sums what matches.
                "NAME=FORMULA", or a dict of formulas by name, gives columns that are formulas of those.
            measure: Numbers that sum up each run, in place of its time course, as "peak=max(C)" or {"peak": "max(C)"}.
                There are `max`, `min`, `argmax`, `argmin`, `auc`, `final` and `first(CONDITION)`.
            stop_when: A condition, such as "X == 0". A run ends when it first holds.
            set: Values that replace the model's, by the names in `values`.
            to: Reactions: parameters or initial values, by which each column is differentiated. See `sensitivity`.
            at: Changes during the run, such as doses: texts such as "0..96/12:A=A+100", or pairs such as
                `([0, 12], "A=A+100")`. A row at the time of a change shows the state after it.
            preequilibrate: Reactions: go to the steady state first, then start the clock at 0.
            steady: Reactions: report steady states, as `Model.steady` does. A folder that is generated with it can
                give those, and can take `math.inf` among its `times`.
            all: With `steady`: search for all steady states.
            params: Parameter sets, one a row: a data frame, a dict of arrays, or the path of a table.
                Columns of text label the sets.
            sweep: A grid of parameter sets: a dict of the values that each name takes, or texts such as
                "k=0.1:10:5:log". The first name changes slowest, and the rows of `params` slower still.
            draw: Parameter sets from distributions, as {"CL": "lognormal(ln(4), 0.3)"} or "k=uniform(0, 1)".
                There are those of SBML's `distrib` package, and `loguniform`. Drawn sets change fastest of all.
            sets: How many sets to draw; 1000. With `sobol`, the points of the design; 4096.
            design: How the drawn sets are spread; "random", or "sobol" with `sobol`.
            quantiles: Percentages, such as [5, 50, 95], which add `result["A-q5"]` and so on to the statistics.
            over_sets: Take the statistics across the drawn sets or, without `draw`, across all sets.
            sobol: Give the Sobol indices of each measure for each drawn name, as a table with the one axis "row".
            runs: The runs of each parameter set; 1. Several are reported as mean and deviation.
            each: Report every run, in place of statistics.
            seed: The same seed gives the same results. By default one is drawn, and kept in `Result.summary`.
            streams: Whether the sets share their random numbers; "common", or "independent" with `draw`.
            device: Where to run; "auto" takes the device that should finish first.
            threads: The CPU threads to use; all.
            layout: Use only this kernel layout, of those named at the head of `source()`.
            memory: The MiB that "explore" or "stepwise" may use.
            progress: Whether to show a progress bar. By default one appears after a second, in a terminal or notebook.
            rtol: The relative error allowed in an ODE step; 1e-6.
            atol: The absolute error allowed in an ODE step; 1e-12.
            max_step: The longest ODE step.
            max_work: The most steps or firings of one run, past which it fails.
            step_size: The step of "euler".
            epsilon: The part by which a leap of "tau" may change a propensity; 0.03.
            precision: The precision of counts and propensities; "double".
            scale: The molecules in one unit of the model's amounts, or "avogadro" to go by the model's units.
            state: A file of `save_state`, whose runs go on. Agents: also a file of agents and constants.
            save_state: A file for the state in which each run ends.
            keep_agents: Agents: whether the result holds the agents with which each run ends, which takes memory.
            snapshots: Agents: a folder into which to write all agents at each reported step.
            snapshot_format: Agents: the format of those files; "xml".
            continue_steps: Agents: number the steps on from that of the XML snapshot in `state`, and not from 0.
            value_names: Agents: names for the values of whole-number variables, as {"cell.type": ["stem", "mature"]}
                or {"state": {-1: "dead", 1: "alive"}}. They replace those of the function file's enums and defines.
            include: Agents: folders of headers for the function file.
            parameters: P-Lingua: a table of parameters as MeCoGUI saves it.
            dialect: P-Lingua: "pl4" or "pl5", whose arithmetic the file was written for.
            accuracy: PDP systems: the rounds in which objects are shared out; 2.
            inconsistent: PDP systems: what to do when rules give a membrane different charges; "stop".
            phases: PDP systems: print the part of the time that each phase takes.
            semantics: Spiking systems: "standard" or "websnapse-v2".
            trace: P systems: print each configuration and the rules applied, on `sys.stderr`.
            first: Formulas: stop at the first solution, and do not count them.
            hours: Formulas: refuse a search that is expected to take longer; 1.
            strict: Refuse what is otherwise repaired with a warning.
            templates: A folder of templates that replace the built-in ones.

        Raises:
            UsageError: A keyword is wrong.
            CytoforgeError: The simulation failed. If a set of `params` or `sweep` fails, there is only a
                `CytoforgeWarning`; the set's values are `nan`, and `Result.status` marks it.
        """
        keywords = {name: value for name, value in locals().items() if value is not None}
        del keywords["self"], keywords["keep_agents"]
        keywords.pop("progress", None)
        table, axes = None, []
        if params is not None and not isinstance(params, str | os.PathLike):
            from . import _sets

            table = _sets.from_params(keywords.pop("params"))
        if sweep is not None and isinstance(sweep, Mapping):
            from . import _sets

            axes = _sets.from_sweep(keywords.pop("sweep"))
        defaults = self._keywords
        if "set" in defaults:
            swept = {*(table[0] if table else ()), *(name for name, _ in axes)}
            texts = [*listed(keywords.get("sweep", ())), *listed(keywords.get("draw", ()))]
            swept.update(str(text).partition("=")[0].strip() for text in texts)
            defaults = defaults | {"set": {name: value for name, value in defaults["set"].items() if name not in swept}}
        options = as_options(merge(defaults, keywords))
        listener = Listener(self._warnings, progress)
        try:
            return Result(self._native.run(listener, options, table, axes, keep_agents))
        finally:
            listener.close()

    def steady(self, *, all: bool = False, **options: Any) -> Result:
        """The state in which a reaction network comes to rest, for each parameter set.

        Beside the selected columns, `result["residual"]` is the largest rate of change that is left, and
        `result["stable"]` is 1 or 0. The result has no axis of time.

        Args:
            all: Search for all steady states with the same conserved totals, unstable ones too. The result is then a
                plain table with the one axis "row", in which a set has a row for each of its states.
            **options: The keywords of `simulate`, except those that give times.

        Raises:
            CytoforgeError: The network oscillates, grows without bound, or keeps changing. If a set of `params` or
                `sweep` does, there is only a `CytoforgeWarning`, and the set's values are `nan`.
        """
        return self.simulate(steady=True, all=all, **options)

    def sensitivity(self, to: str | Sequence[str] | None = None, **options: Any) -> Result:
        """Simulates a reaction network with the derivatives of its columns, such as `result["d(A)/d(k)"]`.

        Args:
            to: The parameters or initial values to differentiate by, named as in `set`. It may be left out if `load`
                or `generate` was given it.
            **options: The keywords of `simulate`. With `sobol=True` in the place of `to`, the result holds the Sobol
                indices of the measures, for a model of any family.
        """
        if to is None and not (options.get("sobol") or "to" in self._keywords or self._native.has_sensitivities()):
            raise usage_error("`sensitivity` needs `to`", 'name the parameters or initial values, as in `to=["k1"]`')
        return self.simulate(to=to, **options)

    def fit(
        self,
        data: pd.DataFrame | Mapping[str, ArrayLike] | StrPath,
        estimate: Estimates,
        **options: Unpack[FitOptions],
    ) -> Fit:
        """Estimates values from a table of measurements. Other threads run meanwhile, and Ctrl-C stops it.

        Differential equations are fitted by their likelihood, from many starts. A stochastic method, a PDP system or
        an agent model is fitted by approximate Bayesian computation.

        Args:
            data: A data frame, a dict of arrays or the path of a table. It has a column "time" or "step", and one for
                each thing measured, headed as in `select`. `nan` is a missing measurement. A column "A-sd" has the
                standard deviations of "A", and one that names a constant or an initial value "A(0)" is a condition.
            estimate: The bounds of each value to estimate, as {"k": (0.01, 100, "log"), "A": (0, 50)} or as the
                command's texts, such as "k=0.01:100:log".
            **options: The long options of `cytoforge fit`, with underscores. Those that `simulate` also has mean the
                same here. The others are:

                - starts: How many starts to make. 0 evaluates the nominal values.
                - nominal: Make the first start at the nominal values.
                - group: How many starts learn from one another. With 1 they are independent.
                - max_iterations: The most steps of one start.
                - profile: True, or the names of the parameters to compute profile likelihoods for.
                - sample: The draws in each of the `chains` of a posterior sample, after `warmup`. Each chain has
                  `temperatures`, and keeps one step in `thin`.
                - level: The probability of the intervals; 0.95.
                - from_: The folder of a finished fit, whose starts take the place of a search.
                - particles, simulations: The size of a stochastic model's sample, and the most runs to spend on it.
                - folder: A folder into which to write the tables, the summary and the report.
                - resume: Go on from the checkpoint that an interrupted call has left beside `folder`.

        Raises:
            UsageError: A keyword is wrong.
            CytoforgeError: The table is faulty, or every start failed.
        """
        keywords = self._for_fitting(estimate, given_keywords("fit", options, FitOptions))
        return run_fit(self._native, _data.as_file(data), keywords, self._warnings)

    def problem(
        self,
        data: pd.DataFrame | Mapping[str, ArrayLike] | StrPath,
        estimate: Estimates,
        **options: Unpack[ProblemOptions],
    ) -> Problem:
        """The objective that `fit` minimises for differential equations, for use with another optimiser or sampler.

        Args:
            data: As for `fit`.
            estimate: As for `fit`.
            **options: As for `petab.load`.
        """
        keywords = self._for_fitting(estimate, given_keywords("problem", options, ProblemOptions))
        return Problem(self._native, _data.as_file(data), keywords, self._warnings)

    def _for_fitting(self, estimate: Estimates, keywords: dict[str, Any]) -> dict[str, Any]:
        """A value that `load` has set gives way to its estimate."""
        texts = [str(text) for _, text in as_options({"estimate": estimate})]
        defaults = self._keywords
        if "set" in defaults:
            items = [f",{text}".replace(" ", "") for text in texts]
            kept = {name: value for name, value in defaults["set"].items() if all(f",{name}=" not in i for i in items)}
            defaults = defaults | {"set": kept}
        return lasting(merge(defaults, keywords)) | {"estimate": texts}

    def source(self, file: str = "model.cu", **options: Unpack[ProgramOptions]) -> str:
        """The CUDA that `generate` writes for the model. This needs no compiler or GPU.

        Args:
            file: The main file, or the path by which it includes another.
            **options: As for `load`.
        """
        keywords = merge(self._keywords, given_keywords("source", options, ProgramOptions))
        files = self._native.files(Listener(self._warnings), as_options(keywords))
        if file not in files:
            raise usage_error(f"the program has no file `{file}`", f"it has {', '.join(files)}")
        return files[file]

    def generate(
        self,
        folder: StrPath,
        *,
        vary: str | Sequence[str] = (),
        select: str | Sequence[str] | Mapping[str, str] | None = None,
        measure: str | Sequence[str] | Mapping[str, str] | None = None,
        stop_when: str | None = None,
        force: bool = False,
        **options: Unpack[ProgramOptions],
    ) -> None:
        """Writes the model's program into a folder, to read or edit. `load(folder)` runs it as it then stands.

        Args:
            folder: The folder to write.
            vary: The names to leave as inputs, which are all that `set`, `params` and `sweep` can change there.
            select: The folder's default columns, which may be formulas.
            measure: The measures that the folder reports.
            stop_when: The condition that ends the folder's runs.
            force: Overwrite files that were edited by hand.
            **options: As for `load`.
        """
        keywords = merge(self._keywords, given_keywords("generate", options, ProgramOptions))
        formulas = {"select": select, "measure": measure, "stop_when": stop_when}
        keywords |= {name: value for name, value in formulas.items() if value is not None}
        self._native.generate(Listener(self._warnings), as_options(keywords), list(listed(vary)), folder, force)

    def to_sbml(self, *, set: Mapping[str, float] | None = None) -> str:
        """A reaction network as the text of one flat model of SBML Level 3.

        Args:
            set: Values that replace the model's, beside any that `load` was given.
        """
        keywords = merge({"set": self._keywords.get("set", {})}, {"set": set or {}})
        return self._native.to_sbml(Listener(self._warnings), as_options(keywords))

    def __repr__(self) -> str:
        return _display.as_text(*self._summary())

    def _repr_html_(self) -> str:
        heading, notes, rows = self._summary()
        return _display.as_html(heading, notes, ["name", "value", "unit"], rows)

    @cached_property
    def _values(self) -> list[tuple[str, float, str | None]]:
        return self._native.values(Listener(self._warnings), as_options(self._keywords))

    def _summary(self) -> tuple[str, list[str], list[list[str]]]:
        found = self._description
        title = f" {found['title']!r}" if found["title"] else ""
        rows = [[name, f"{value:.6g}", unit or ""] for name, value, unit in self._values]
        return f"cytoforge.Model{title}: {found['family']}, {found['language']}", ["; ".join(found["contents"])], rows

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_native": self._native.to_bytes(Listener())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _native=_native.Model.from_bytes(Listener(), state["_native"]))
