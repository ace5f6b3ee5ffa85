import numpy as np
import pytest

from arraybench.errors import UserError
from arraybench.layouts import parse_layout

PAIR = [[0, -0.02, 0], [0, 0.02, 0]]


def test_regular_shapes():
    np.testing.assert_allclose(parse_layout("Line:2:0,04"), PAIR)
    square = [[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]]
    np.testing.assert_allclose(parse_layout("circle:4:0.05"), np.multiply(square, 0.05), atol=1e-9)


@pytest.mark.parametrize(
    "text",
    [
        "0 -0.02 0\n0   0.02 0\n",
        "\ufeff0,-0.02,0\r\n\r\n0, 0.02, 0\r\n",
        "My array\nX;Y;Z\n0;-0,02;0\n;;\n0;0,02;0\n",
        "My array\n0\t-0,02\t0\n0\t0,02\t0\n",
        "mic,z (cm),y (cm),x (cm)\nleft,0,-2,0\nright,0,2,0\n",
        '# metres\n"0","-0,02","0"\n"0","0,02","0"\n',
    ],
)
def test_everyday_files_read_alike(tmp_path, text):
    (tmp_path / "array.csv").write_bytes(text.encode())
    np.testing.assert_allclose(parse_layout("array.csv", tmp_path), PAIR)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 0 0\n0 4 0\n0 12 0\n", "12 m wide.*centimetres"),
        ("0 0 0\n0 0.04\n", "line 2"),
        ("0 O.1 0\n0 0.04 0\n0 0.08 0\n", "line 1"),
        ("x,y,z\n#REF!,0,0\n0,0.04,0\n", "line 2"),
        ("1,0,0,0\n2,0,0.04,0\n", "add a header"),
    ],
)
def test_faulty_files_are_named(tmp_path, text, message):
    (tmp_path / "array.txt").write_text(text)
    with pytest.raises(UserError, match=message):
        parse_layout("array.txt", tmp_path)


@pytest.mark.parametrize("layout", ["line:4:4", "line:0:0.04", "line:33:0.01", "circle:4", "ring"])
def test_faulty_shapes_are_named(layout):
    with pytest.raises(UserError, match=layout):
        parse_layout(layout)
