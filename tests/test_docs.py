import ast
import graphlib
import pkgutil
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_every_function_that_the_docs_name_exists():
    text = "".join(page.read_text() for page in PAGES)
    names = re.findall(r"`((?:learners|planners|methods|envs|drive|baselines)\.[\w.]+)`", text)
    assert len(names) > 15
    assert all(callable(pkgutil.resolve_name(f"subgoal.{name}")) for name in names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_imports_point_down_the_architecture_notes_table():
    rows = re.findall(r"^\| (\d) \| (.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    level = {name: int(number) for number, names in rows for name in re.findall(r"`(\w+)", names)}
    imports = {name: set() for name in level}
    for path in (package := ROOT / "src/subgoal").rglob("*.py"):
        unit = path.relative_to(package).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("subgoal"):
                imports[unit] |= set(node.module.split(".")[1:2] or [name.name for name in node.names]) - {unit}
    assert [(unit, other) for unit in imports for other in imports[unit] if level[other] > level[unit]] == []
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(level)
