import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maps.source import MAX_FILE_BYTES, MapError, MapSource, read_source
from maps.tiles import SHIPPED_MAPS, parse_tile_map
from systems.walls import space_of

CLEAN = "######\n#    #\n      \n#  # #\n######\n"
MOVING_AI = "type octile\nheight 5\nwidth 6\nmap\n@@@@@@\nT.GS.T\n......\nO..W.@\n@@@@@@"


def parse(text):
    return parse_tile_map(MapSource("mine.txt", text))


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        CLEAN.rstrip(),
        "\n \n" + CLEAN + "\n\n",
        CLEAN.replace("      \n", "\n"),
        CLEAN.replace("\n", "  \t\n"),
        CLEAN.replace(" ", "."),
        CLEAN.replace(" ", "\xa0"),
        CLEAN.replace("#    #", "# P\u00e9 #"),
        "".join(f"    {line}\n" for line in CLEAN.splitlines()),
        MOVING_AI,
        "\ufeff" + MOVING_AI.replace("\n", " \r\n") + "\r\n\r\n",
    ],
)
def test_a_map_as_people_save_it_is_the_same_map(saved, tmp_path):
    (tmp_path / "map").write_bytes(saved.encode())
    walls = parse_tile_map(read_source(str(tmp_path / "map"), SHIPPED_MAPS)).walls
    assert walls.tolist() == [[mark == "#" for mark in line] for line in CLEAN.splitlines()]


def test_an_edge_wraps_only_where_both_sides_are_open():
    assert space_of(parse(CLEAN))[3:] == (True, False)
    assert space_of(parse(CLEAN.replace("      \n", "     #\n")))[3:] == (False, False)


def test_the_room_is_the_largest_connected_floor_counting_wraps():
    assert len(parse("#########\n  #   #  \n#########").room) == 4
    assert len(parse("#########\n# #   # #\n#########").room) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n\n", "empty"),
        ("###\n#\t#\n###", "line 2: a tab"),
        ("x,y\n1,2\n3,4", "no '#'"),
        ("#" * 2000 + "\n#", "2000x2"),
        (MOVING_AI.replace("height 5", "height 7"), "says 7 rows, but 5"),
        (MOVING_AI.replace("......", "....."), "line 7: 5 tiles"),
        (MOVING_AI.replace("W", "?"), "line 8: '?'"),
        (MOVING_AI.replace("width 6", "width 999999999"), "each side must be"),
        (MOVING_AI.replace("map\n", ""), "'map'"),
    ],
)
def test_a_bad_map_is_refused_with_the_cause(text, message):
    with pytest.raises(MapError, match=r"mine\.txt") as error:
        parse(text)
    assert message in str(error.value)


def test_unreadable_files_are_refused(tmp_path):
    path = tmp_path / "map"
    for content, message in ((CLEAN.encode("utf-16"), "UTF-8"), (b" " * (MAX_FILE_BYTES + 1), "over the limit")):
        path.write_bytes(content)
        with pytest.raises(MapError, match=message):
            read_source(str(path), SHIPPED_MAPS)


@given(
    st.sampled_from(["", "type octile\n", "type octile\nheight 2\nwidth 2\nmap\n"]),
    st.text("# .@T\n\t\0x", max_size=60),
)
def test_any_text_gives_a_message_or_a_room_of_floor(header, body):
    with contextlib.suppress(MapError):
        tile_map = parse(header + body)
        assert not tile_map.walls[tile_map.room[:, 1], tile_map.room[:, 0]].any()
