import pytest
from hypothesis import given
from hypothesis import strategies as st

from subgoal import InputError
from subgoal.config import Config
from subgoal.maps.build import map_of

MOVINGAI = "type octile\nheight 2\nwidth 4\nmap\n.G@O\nSTW.\n"


def read(tmp_path, content):
    path = tmp_path / "map"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return map_of(Config(map=str(path))).walls


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.rstrip(),
        lambda text: "\n" + text.replace("\n", "  \n") + "\n\n",
    ],
)
@pytest.mark.parametrize("text", ["..##\n.##.\n", MOVINGAI])
def test_a_map_reads_the_same_however_it_was_saved(tmp_path, text, save):
    assert read(tmp_path, save(text)).tolist() == [[0, 0, 1, 1], [0, 1, 1, 0]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        ("##\n##\n", "no free cell"),
        ("...\n..\n", "line 2: the map is ragged"),
        ("...\n.x.\n", "line 2, column 2: 'x'"),
        ("...\n ..\n", "line 2"),
        (MOVINGAI.replace("height 2", "height 3"), "has 2 rows, but its header says 3"),
        (MOVINGAI.replace("width 4", "width 5"), "4 cells, not 5"),
        (MOVINGAI.replace("map\n", ""), "starts with the lines"),
        ("." * 1025, "limit is 1024"),
        ("..\n..".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_map_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


@given(st.lists(st.sampled_from(["type octile", "height 1", "height 0", "width 2", "map", "..", ".#", "@.", "\0", ""])))
def test_any_lines_give_a_grid_or_a_clear_error(tmp_path_factory, lines):
    try:
        walls = read(tmp_path_factory.getbasetemp(), "\n".join(lines))
    except InputError:
        return
    assert walls.shape[1] == 2
    assert not walls.all()
