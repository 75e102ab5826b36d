"""For install.sh: runs the model of `MODEL --option VALUE --flag ...` through the installed Python package."""

import sys
from typing import Any

import cytoforge

path, *words = sys.argv[1:]
if path.endswith(".yaml"):
    problem = cytoforge.petab.load(path)
    assert problem.fit(starts=4).summary["result"]["starts"] == 4
    sys.exit()
keywords: dict[str, Any] = {}
for word, following in zip(words, [*words[1:], "--"], strict=False):
    if word.startswith("--") and word != "--trace":
        keywords[word[2:].replace("-", "_")] = True if following.startswith("--") else following
if "set" in keywords:
    name, value = keywords["set"].split("=")
    keywords["set"] = {name: float(value)}
result = cytoforge.load(path).simulate(**keywords)
assert set(result.status) == {"ok"} and all(result[name].size > 0 for name in result), result
