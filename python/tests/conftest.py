import os
import signal
from collections.abc import Iterator

import pytest

import cytoforge
from support import DECAY, command


@pytest.fixture(scope="session", autouse=True)
def _environment(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """Keeps compiled code out of the user's cache, and figures off the screen."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CYTOFORGE_CACHE", os.environ.get("CYTOFORGE_CACHE") or str(tmp_path_factory.mktemp("cache")))
        patch.setenv("MPLBACKEND", "agg")
        yield


@pytest.fixture(scope="session", autouse=True)
def _ctrl_c() -> None:
    """A shell's background jobs ignore Ctrl-C, and the tests that interrupt a long call would then never end."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def decay() -> cytoforge.Model:
    return cytoforge.loads(DECAY)


@pytest.fixture(scope="session")
def gpu() -> None:
    if "can run on the GPU" not in command("doctor").stdout:
        pytest.skip("needs a GPU and NVRTC")


@pytest.fixture(params=["cpu", "gpu"])
def device(request: pytest.FixtureRequest) -> str:
    if request.param == "gpu":
        request.getfixturevalue("gpu")
    return request.param
