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
        "mic,x,y\n0,0,-0.02\n1,0,0.02\n",
        "x/cm\ty/cm\tz/cm\n0\t-2\t0\n0\t2\t0\n",
        "pos_y,pos_x,pos_z\n-0.02,0,0\n0.02,0,0\n",
        "# y_mm x_mm z_mm\n-20 0 0\n20 0 0\n",
        ",x,y,z\n0,0,-0.02,0\n1,0,0.02,0\n",
        "0,-0.02,0\nx,y,z\n0,0.02,0\n",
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
        ("1,0,0.04\n2,0.04,0\n", "number its rows"),
        ("mic,x,y\n2,0,0\n1,0,0.04\n", "out of order"),
        ("left,front,up\n0,0,0\n0,0.04,0\n", "line 1: if this is a header"),
        ("x,y,height\n0,0,0\n0,0.04,0.01\n", "must name x, y and z"),
        ("x (in),y (in),z (in)\n0,0,0\n0,1,0\n", "must name x, y and z"),
        ("x (cm),y,z\n0,0,0\n0,1,0\n", "only some axes"),
        ("# in cm\n0,-1,0\n0,1,0\n", "speaks of 'cm'"),
        ("x,y,z\n0,0,0\n0,0,04,0\n", "line 3"),
        ("0;0.04\n0,0,0\n0,0.08,0\n", "line 1"),
        ("0.04 -0.02 -0.02\n0 0.03 -0.03\n0 0 0\n", "a row for each axis"),
        ('<array>\n<pos x="0" y="0" z="0"/>\n</array>', "configuration.*a row of x, y and z"),
        ("MATLAB 5.0 MAT-file\0\1", "binary.*a row of x, y and z"),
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
