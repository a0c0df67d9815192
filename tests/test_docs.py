import pkgutil
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_every_function_that_the_docs_name_exists():
    text = "".join(page.read_text() for page in PAGES)
    names = re.findall(r"`((?:learners|planners|methods|envs|drive|baselines)\.[\w.]+)`", text)
    assert len(names) > 15
    assert all(callable(pkgutil.resolve_name(f"subgoal.{name}")) for name in names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
