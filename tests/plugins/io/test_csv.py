import csv
import ctypes
import random

import numpy as np
import pytest
from compare import assert_same, random_array

TABLE = np.array([[1, 2.5], [-3, 400]])


def stage(clweave, content, options=""):
    (clweave.folder / "a.csv").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return ["op: read, path: a.csv" + (f", {options}" if options else "")]


@pytest.mark.parametrize(
    ("text", "options", "want"),
    [
        ("1,2.5\n-3,4e2\n", "", TABLE),
        ("a,b\n1,2.5\n-3,400", "", TABLE),
        ("\ufeff1,2.5\r\n-3,400\r\n\r\n", "", TABLE),
        ("1,2.5\r-3,400\r", "", TABLE),
        ('\n"a,""x""\ny", b\n "1" , +2.5\n\n-3.,\t400\n', "", TABLE),
        ("\ufeffa,b\n1,2.5\n-3,400\n", "columns: a", TABLE[:, 0]),
        ("a,b\n1,2.5\n-3,400\n", "columns: [b, 0, b]", TABLE[:, [1, 0, 1]]),
        ("a,b\n1,2.5\n-3,400\n", "columns: [b]", TABLE[:, [1]]),
        ("1,2.5\n-3,400\n", "columns: -1", TABLE[:, 1]),
        ("t,2020\n1,2.5\n-3,400\n", "columns: [t, '2020']", TABLE),
        ("0,1\n1,2.5\n-3,400\n", "header: true", TABLE),
        ("x,1\ny,-3\n", "columns: 1, header: false", TABLE[:, 0]),
        ("2024-01-01,1\n2024-01-02,-3\n", "columns: 1", TABLE[:, 0]),
        ('who,n\n"a;b",1\n,-3\n', "columns: n", TABLE[:, 0]),
        ("1\n-3\n\n", "", TABLE[:, 0]),
        ("1,2.5\n", "", TABLE[:1]),
        ("a,b\n", "", TABLE[:0]),
        ("nan\n-Inf\n+inf\n1e-999\n5e-324\n", "", [np.nan, -np.inf, np.inf, 0, 5e-324]),
        ("0.1\n1e-45\n", "dtype: float32", np.float32([0.1, 1e-45])),
        ("3.000e+00\n-128\n", "dtype: int8", np.int8([3, -128])),
        ("TRUE\n0\nfalse\n1\n", "dtype: bool", [True, False, False, True]),
        ("1+2j\n(3e-1-4e+1j)\n-2i\n5\n", "dtype: complex128", [1 + 2j, 0.3 - 40j, -2j, 5]),
    ],
)
def test_reading(clweave, text, options, want):
    assert_same(clweave.run(stage(clweave, text, options)), want)


def test_wide_integers_are_exact_or_draw_a_warning(clweave):
    text = f"{2**60}\n{2**64 - 1}\n"
    got = clweave.run(stage(clweave, text, "dtype: uint64"))
    assert got.tolist() == [2**60, 2**64 - 1]
    assert_same(clweave.run(stage(clweave, text)), [2.0**60, 2.0**64])
    assert "line 2, column 1: float64 rounds" in clweave.stderr


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("a,b\n1,2\n3,\n", "", "line 3, column 2: the cell is empty"),
        ("1\n\n2\n", "", "line 2, column 1: the cell is empty"),
        ("NA\n2\n", "", "line 1, column 1: 'NA' is not a number"),
        ("1.2.3\n2\n", "", "line 1, column 1: '1.2.3' is not a number"),
        ('"a\nb",c\r\n1,2\r\n3,4x\r\n', "", "line 4, column 2: '4x' is not a number"),
        ("\uff11.\uff15\n2\n", "", "line 1, column 1"),
        ("about 1.5\n2\n", "", "may be a name or a number with a remark"),
        ("1,oops\n3,4\n", "", "set 'header' to true or false"),
        ("1,2\n3\n", "", "line 2: it has 1 cell where the table has 2"),
        ("1,2\n3,4\n5,6,7\n", "columns: 0", "line 3: it has 3 cells"),
        ('1,"2\n3,4\n', "", "line 1: a quote is never closed"),
        ("1,2\n".encode("utf-16-le"), "", "UTF-16 with no byte order mark"),
        ("1,2\n".encode("utf-16")[:-1], "", "cut off or damaged at byte 8"),
        (b"PK\3\4" + bytes(30), "", "is a workbook"),
        ("\n", "", "is empty"),
        ("1e999\n", "", "'1e999' is not a number that float64 holds"),
        ("(5)\n", "dtype: complex64", "'(5)' is not a number"),
        ("1+2j\n", "", "set 'dtype' to complex128"),
        ("1\n256\n", "dtype: uint8", "'256' does not fit uint8"),
        ("1.5\n", "dtype: int32", "'1.5' does not fit int32"),
        ("9007199254740993.0\n", "dtype: int64", "does not fit int64"),
        ("time,level\n1,2\n", "columns: levle", "did you mean 'level'?"),
        ("a,a\n1,2\n", "columns: a", "2 columns named 'a'"),
        ("1,2\n", "columns: a", "it has no header"),
        ("1,2\n", "columns: 2", "use 0 to 1"),
    ],
)
def test_refusals_name_the_file_and_the_place(clweave, text, options, cause):
    message = clweave.refusal(stage(clweave, text, options))
    assert "'a.csv'" in message
    assert cause in message


def test_an_endless_cell_is_refused(clweave):
    assert "within 1 MiB" in clweave.refusal(stage(clweave, '1,2\n"' + "1,2\n" * 500000))
    assert "longer than 1 MiB" in clweave.refusal(stage(clweave, "1" * 5000000))


def test_real_tables(clweave, shared):
    path = shared / "data" / "sunspots.csv"
    got = clweave.run([{"op": "read", "path": str(path), "columns": "SUNACTIVITY"}])
    assert_same(got, np.loadtxt(path, delimiter=",", skiprows=1)[:, 1])
    path = shared / "data" / "optdigits_train.csv"
    got = clweave.run([{"op": "read", "path": str(path), "dtype": "uint8"}])
    assert_same(got, np.loadtxt(path, np.uint8, delimiter=","))


@pytest.mark.parametrize("dtype", ["int8", "int64", "uint64", "float32", "float64", "complex128"])
def test_every_bit_survives_writing_and_reading(clweave, dtype):
    x = random_array((3000, 48), "uint8").view(dtype)
    if x.dtype.kind in "fc":
        parts = x.view(x.real.dtype)
        parts[np.isnan(parts)] = np.nan
        parts[0, :6] = [-0.0, -np.nan, np.inf, -np.inf, np.finfo(dtype).smallest_subnormal, -0.0]
    clweave.run(["op: write, path: a.csv"], x=x)
    assert_same(np.loadtxt(clweave.folder / "a.csv", dtype, delimiter=","), x)
    assert clweave.run([f"op: read, path: a.csv, dtype: {dtype}"]).tobytes() == x.tobytes()


def test_several_inputs_are_columns_in_their_own_dtypes(clweave):
    inputs = {
        "p": np.uint64([2**64 - 1, 5]),
        "b": np.array([True, False]),
        "f": np.float32([0.1, 2]),
    }
    names = ["p", 'say "yes", or no', "f"]
    clweave.run([{"op": "write", "in": list(inputs), "path": "a.csv", "header": names}], **inputs)
    with open(clweave.folder / "a.csv", newline="") as file:
        assert list(csv.reader(file)) == [names, [str(2**64 - 1), "1", "0.1"], ["5", "0", "2"]]


@pytest.mark.parametrize(
    ("x", "header", "text"),
    [
        (TABLE, "'a,b'", "a,b\n1,2.5\n-3,400\n"),
        (np.int8(7), "n", "n\n7\n"),
        (TABLE[:0], "[a, b]", "a,b\n"),
    ],
)
def test_writing_a_header(clweave, x, header, text):
    clweave.run([f"op: write, path: a.csv, header: {header}"], x=x)
    assert (clweave.folder / "a.csv").read_text() == text


def test_names_stay_text_in_a_spreadsheet_and_are_found_again(clweave):
    names = ["=1+1", "@a", "-3 dB", "2020", "# runs", "nan"]
    x = np.arange(12.0).reshape(2, 6)
    clweave.run([{"op": "write", "path": "a.csv", "header": names}], x=x)
    with open(clweave.folder / "a.csv", newline="") as file:
        first = next(csv.reader(file, quoting=csv.QUOTE_NONNUMERIC))
    assert first == ["'=1+1", "'@a", "'-3 dB", "2020", "# runs", "nan"]
    assert_same(clweave.run(["op: read, path: a.csv"]), x)
    got = clweave.run([{"op": "read", "path": "a.csv", "columns": names[::-1]}])
    assert_same(got, x[:, ::-1])


def test_numpys_old_complex_numbers(clweave):
    got = clweave.run(stage(clweave, " (1.0e+00+-2.0e-01j)\n (3+4j)\n", "dtype: complex128"))
    assert_same(got, [1 - 0.2j, 3 + 4j])


@pytest.mark.parametrize("dtype", ["int64", "float64"])
def test_text_of_any_length_is_passed_over_between_the_chosen_cells(clweave, dtype):
    rng = random.Random(1)
    x = np.array([rng.randint(-(10**k), 10**k) for k in list(range(16)) * 250]).reshape(-1, 2)

    def text():
        letters = "x" + "".join(rng.choices("ab 1.-\u00e9", k=rng.randint(0, 150)))
        return rng.choice([letters] * 8 + [f'"{letters},"', f"{letters}#", ""])

    rows = "".join(f"{text()},{a},{text()},{text()},{b},{text()}\n" for a, b in x.tolist())
    read = stage(clweave, "a,b,c,d,e,f\n" + rows, f"columns: [e, b], dtype: {dtype}")
    assert_same(clweave.run(read), x[:, ::-1].astype(dtype))


def test_a_pipe_with_named_columns(clweave):
    x = random_array((80000, 3), "int32")
    text = "a;b;c\n" + "".join(f"{a};{b};{c}\n" for a, b, c in x.tolist())
    read = "op: read, path: '-', format: csv, dtype: int32"
    assert "set 'columns'" in clweave.refusal([read])
    job = clweave.pipeline([f"{read}, columns: [c, a]", "op: write, path: b.npy"])
    clweave("run", job, stdin=text.encode("utf-16"))
    assert_same(np.load(clweave.folder / "b.npy"), x[:, [2, 0]])


@pytest.mark.parametrize(("dtype", "mark"), [("float32", "."), ("float64", "."), ("float64", ",")])
def test_numbers_of_any_length_are_correctly_rounded(clweave, dtype, mark):
    rng = random.Random(0)

    def digits(most):
        return "".join(rng.choices("0123456789", k=rng.randint(1, most)))

    def number():
        fraction, power = f".{digits(13)}", f"e{rng.randint(-25, 25)}"
        return (
            rng.choice(["", "-"]) + digits(10) + rng.choice(["", fraction, power, fraction + power])
        )

    cells = [number() for _ in range(20000)]
    text = "".join(f"{cell};\n" for cell in cells).replace(".", mark)
    libc = ctypes.CDLL(None)
    libc.strtof.restype = ctypes.c_float
    want = [
        libc.strtof(cell.encode(), None) if dtype == "float32" else float(cell) for cell in cells
    ]
    got = clweave.run(stage(clweave, text, f"dtype: {dtype}"))
    assert got.tobytes() == np.array(want, dtype).tobytes()
