"""Joins the modules that act into one file, so that an exported runner plans and follows with the very same code.

They must therefore run on Python 3.10 and NumPy 1, import names and not modules from each other, and share no name.
"""

import ast
import re
from collections import Counter
from collections.abc import Callable
from importlib.resources import files

from subgoal.envs.surroundings import Surroundings

REPLACED = {"subgoal.core.search": "subgoal.commands.export.search"}
PLAIN_VALUES = "subgoal.config", "subgoal.envs.gym.measures"
"""Their classes only hold settings. The runner reads those from the manifest, so the names are mere annotations."""


def bundle(surroundings: Callable[..., Surroundings] | None) -> str:
    """The runner, with what it needs of one family. With none it is the navigator's, which takes any map."""
    imports = {"from types import SimpleNamespace"}
    plain = set[str]()
    bodies = dict[str, str]()

    def take_in(module: str) -> str:
        source = files("subgoal").joinpath(module.removeprefix("subgoal.").replace(".", "/") + ".py").read_text("utf-8")
        tree = ast.parse(source)
        heading = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
        for node in heading:
            other = getattr(node, "module", "")
            if other.startswith(PLAIN_VALUES):
                plain.update(name.name for name in node.names)
            elif not other.startswith("subgoal"):
                imports.add(ast.unparse(node))
            elif (other := REPLACED.get(other, other)) not in bodies:
                take_in(other)
        summary = ast.get_docstring(tree) or ""
        body = "\n".join(source.splitlines()[(heading or tree.body[:1])[-1].end_lineno :]).strip()
        bodies[module] = f"# {module}: {summary.splitlines()[0]}\n\n{body}"
        return summary

    if surroundings:
        take_in(surroundings.__module__)
        bodies["family"] = f"surroundings = {surroundings.__name__}"
    summary = take_in(f"subgoal.commands.export.{'runner' if surroundings else 'navigating'}")
    names = Counter(re.findall(r"^(?:def |class )?(\w+)(?:\(|:$|:.* =| =)", "\n".join(bodies.values()), re.MULTILINE))
    names.update({name for line in imports for name in re.findall(r"(\w+)(?:,|$)", line)})
    assert max(names.values()) == 1, f"two bundled modules define {names.most_common(1)[0][0]}"
    top = [f'"""{summary}\n"""\n', *sorted(imports), "", *(f"{name} = SimpleNamespace" for name in sorted(plain))]
    return "\n\n\n".join(["\n".join(top), *bodies.values()]) + "\n"
