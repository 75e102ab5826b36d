"""Runs libAntimony and libSBML for the tests in src/engine/generate/sbml/tests.rs.

Each line of the input is a job, with tabs between its words:

    antimony MODEL.xml NEW.ant    converts SBML to Antimony
    functions MODEL.xml NEW.ant   does the same, but keeps the function definitions
    sbml MODEL.ant NEW.xml        converts Antimony to SBML
    validate MODEL.xml            checks SBML

A job that fails prints one line. A file that exists is not written again.
"""

import multiprocessing
import sys
from pathlib import Path

import antimony
import libsbml


def without_annotations(path: str) -> str:
    """libAntimony refuses some curated models for faults in their notes and annotations alone."""
    document = libsbml.readSBMLFromFile(path)
    for element in [document, *document.getListOfAllElements()]:
        element.unsetNotes()
        element.unsetAnnotation()
        element.unsetCVTerms()
        element.unsetModelHistory()
    return str(libsbml.writeSBMLToString(document))


def convert(job: str, path: str, new: Path) -> str | None:
    if job == "sbml":
        if antimony.loadAntimonyFile(path) < 0:
            return str(antimony.getLastError())
        new.write_text(antimony.getSBMLString(antimony.getMainModuleName()))
        return None
    antimony.setRemoveFunctionDefinitions(job == "antimony")
    if antimony.loadSBMLFile(path) < 0 and antimony.loadSBMLString(without_annotations(path)) < 0:
        return str(antimony.getLastError())
    new.write_text(antimony.getAntimonyString())
    return None


def validate(path: str) -> str | None:
    document = libsbml.readSBMLFromFile(path)
    # These two checks give only warnings, and take most of the time.
    document.setConsistencyChecks(libsbml.LIBSBML_CAT_UNITS_CONSISTENCY, False)
    document.setConsistencyChecks(libsbml.LIBSBML_CAT_MODELING_PRACTICE, False)
    document.checkConsistency()
    findings = (document.getError(index) for index in range(document.getNumErrors()))
    return next((str(one.getMessage()) for one in findings if one.isError() or one.isFatal()), None)


def carry_out(job: str, path: str, *new: str) -> None:
    fault = convert(job, path, Path(new[0])) if new else validate(path)
    if fault is not None:
        print(f"{Path(path).name}: {' '.join(fault.split())}", flush=True)


def main() -> None:
    for line in sys.stdin.read().splitlines():
        job, path, *new = line.split("\t")
        if new and Path(new[0]).exists():
            continue
        # Each job has a process of its own, as libAntimony crashes on some models.
        process = multiprocessing.get_context("fork").Process(target=carry_out, args=(job, path, *new))
        process.start()
        process.join()
        if process.exitcode != 0:
            print(f"{Path(path).name}: the job ended with status {process.exitcode}", flush=True)


if __name__ == "__main__":
    main()
