"""Runs other simulators, on one core. Loading a model is not timed.

None of them counts its stochastic events, so every reaction is given one more product, which nothing reads.
"""

import math
import time
from collections.abc import Callable
from pathlib import Path

import libsbml

COUNTER = "events_fired"

# Simulates once with a seed, and returns the work done: events, or one solve.
Run = Callable[[int], float]


def with_counter(path: Path) -> libsbml.SBMLDocument:
    document = libsbml.readSBML(str(path))
    model = document.getModel()
    counter = model.createSpecies()
    counter.setId(COUNTER)
    counter.setCompartment(model.getCompartment(0).getId())
    counter.setInitialAmount(0)
    counter.setHasOnlySubstanceUnits(True)
    for reaction in model.getListOfReactions():
        reaction.createProduct().setSpecies(COUNTER)
    return document


def work_a_second(run: Run, seconds: float) -> float:
    started, events, seed = time.perf_counter(), 0.0, 0
    while time.perf_counter() - started < seconds:
        seed += 1
        events += run(seed)
    return events / (time.perf_counter() - started)


def copasi(document: libsbml.SBMLDocument, end: float) -> Run:
    import COPASI

    data = COPASI.CRootContainer.addDatamodel()
    data.importSBMLFromString(libsbml.writeSBMLToString(document))
    task = data.getTask("Time-Course")
    task.setMethodType(COPASI.CTaskEnum.Method_directMethod)
    task.getProblem().setDuration(end)
    task.getProblem().setStepNumber(100)
    method = task.getMethod()
    method.getParameter("Max Internal Steps").setIntValue(2**31 - 1)
    method.getParameter("Use Random Seed").setBoolValue(True)

    def run(seed: int) -> float:
        method.getParameter("Random Seed").setUIntValue(seed)
        if not task.process(True):
            raise RuntimeError(COPASI.CCopasiMessage.getAllMessageText())
        series = task.getTimeSeries()
        column = next(i for i in range(series.getNumVariables()) if series.getTitle(i) == COUNTER)
        return float(series.getData(series.getRecordedSteps() - 1, column))

    return run


def libroadrunner(document: libsbml.SBMLDocument, end: float) -> Run:
    import roadrunner

    roadrunner.Logger.setLevel(roadrunner.Logger.LOG_FATAL)
    runner = roadrunner.RoadRunner(libsbml.writeSBMLToString(document))
    runner.setIntegrator("gillespie")
    runner.integrator.variable_step_size = False

    def run(seed: int) -> float:
        runner.resetAll()
        runner.integrator.seed = seed
        return float(runner.simulate(0, end, 101, [COUNTER])[-1][0])

    return run


def rebop_rate(reaction: libsbml.Reaction, constants: dict[str, float], reactants: list[str]) -> float | str:
    """A rate constant where the law is mass action, which is rebop's fast path, and else the formula."""
    formula: str = libsbml.formulaToL3String(reaction.getKineticLaw().getMath())
    code = compile(formula.replace("^", "**"), "law", "eval")
    ratios = []
    for counts in (7.0, 31.0):
        state = {name: counts + i for i, name in enumerate({*code.co_names, *reactants}) if name not in constants}
        ways = math.prod(state[name] - reactants[:i].count(name) for i, name in enumerate(reactants))
        ratios.append(float(eval(code, {}, constants | state)) / ways)
    return ratios[0] if math.isclose(*ratios) else formula


def rebop_sparse(document: libsbml.SBMLDocument, end: float) -> Run:
    """rebop reads no SBML and has no events. The benchmarks end before their models' events."""
    import rebop

    model = document.getModel()
    amounts = {species.getId(): species.getInitialAmount() for species in model.getListOfSpecies()}
    constants = {parameter.getId(): parameter.getValue() for parameter in model.getListOfParameters()}
    constants |= {s.getId(): amounts.pop(s.getId()) for s in model.getListOfSpecies() if s.getBoundaryCondition()}
    network = rebop.Gillespie()
    for reaction in model.getListOfReactions():
        reactants, products = (
            [r.getSpecies() for r in side if r.getSpecies() in amounts for _ in range(int(r.getStoichiometry()))]
            for side in (reaction.getListOfReactants(), reaction.getListOfProducts())
        )
        network.add_reaction(rebop_rate(reaction, constants, reactants), reactants, products)
    known = str(network)
    start = {name: int(amount) for name, amount in amounts.items() if name in known}

    def run(seed: int) -> float:
        result = network.run(
            start, tmax=end, nb_steps=100, params=constants, rng=seed, sparse=True, var_names=[COUNTER]
        )
        return float(result[COUNTER][-1])

    return run


def libroadrunner_ode(model: Path, end: float, column: str) -> Run:
    import roadrunner

    runner = roadrunner.RoadRunner(str(model))

    def run(_: int) -> float:
        runner.reset()
        runner.simulate(0, end, 101, [column])
        return 1

    return run


def roadrunner_course(model: Path, end: float, columns: list[str]) -> list[list[float]]:
    """101 rows of the columns, which are named as in Cytoforge."""
    import roadrunner

    roadrunner.Logger.setLevel(roadrunner.Logger.LOG_FATAL)
    runner = roadrunner.RoadRunner(str(model))
    runner.integrator.relative_tolerance = 1e-10
    runner.integrator.absolute_tolerance = 1e-16
    runner.integrator.maximum_num_steps = 1_000_000
    return [list(row) for row in runner.simulate(0, end, 101, columns)]


def copasi_course(model: Path, end: float, columns: list[str]) -> list[list[float]]:
    """The same, for columns that are concentrations or other values."""
    import COPASI

    data = COPASI.CRootContainer.addDatamodel()
    data.importSBML(str(model))
    task = data.getTask("Time-Course")
    task.getProblem().setDuration(end)
    task.getProblem().setStepNumber(100)
    task.getMethod().getParameter("Relative Tolerance").setDblValue(1e-10)
    task.getMethod().getParameter("Absolute Tolerance").setDblValue(1e-16)
    if not task.process(True):
        raise RuntimeError(COPASI.CCopasiMessage.getAllMessageText())
    series = task.getTimeSeries()
    places = {series.getSBMLId(i, data): i for i in range(1, series.getNumVariables())}
    return [[series.getConcentrationData(row, places[name.strip("[]")]) for name in columns] for row in range(101)]


# Each stochastic peer's name, its Python module, and how to prepare a run.
ALL: list[tuple[str, str, Callable[[libsbml.SBMLDocument, float], Run]]] = [
    ("rebop", "rebop", rebop_sparse),
    ("COPASI", "COPASI", copasi),
    ("libRoadRunner", "roadrunner", libroadrunner),
]
