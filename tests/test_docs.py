import pkgutil
import re
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_every_function_that_the_docs_name_exists():
    text = "".join(page.read_text() for page in PAGES)
    names = re.findall(
        r"`((?:learning|planning|methods|envs|maps|runs|experience|policy\.(?:far|follower))\.[\w.]+)`", text
    )
    assert len(names) > 15
    assert all(callable(pkgutil.resolve_name(f"subgoal.{name}")) for name in names if not name.endswith(".csv"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_architecture_notes_tree_is_the_one_that_is_enforced():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    tree = (ROOT / "docs/architecture.md").read_text().split("## ")[1]
    rows = [" | ".join(re.findall(r"`(\w+)", row.split("|")[1])) for row in tree.splitlines() if row.startswith("| `")]
    assert rows == contracts[0]["layers"][1:-1]
