"""Tables as instruments export them, and the advice for those that need an option."""

import re

import numpy as np
import pytest
import yaml
from compare import assert_same
from reading import first_line, read_all

X = np.arange(72).reshape(24, 3) / 8 - 3.0625


def rows(pattern, x=X):
    return "".join(pattern.format(*row) + "\n" for row in x.tolist())


def labview(x_column, mark="\t", segments=1, comment=""):
    head = "Channels|2||\nSamples|24|24|\nX0|0|0|\n***End_of_Header***|||\nX_Value|A|B|Comment\n"
    body = rows(("{0}" if x_column else "") + "|{1}|{2}").replace("\n", comment + "\n", 1)
    text = "LabVIEW Measurement|\nSeparator|Tab\n***End_of_Header***|\n"
    return (text + f"|\n{head}{body}" * segments).replace("|", mark).replace("\n", "\r\n")


TABLE = rows("{},{},{}")
READABLE = [
    ("x-axis,2,3\nsecond,Volt,Volt\n" + TABLE, "columns: '2'", X[:, 1]),
    ("x-axis,2,1\ns,V,mA\n" + TABLE, "columns: ['1', '2', 0]", X[:, ::-1]),
    ("x-axis,2,3\n\nms,degC,rpm\n\n" + TABLE, "columns: '2'", X[:, 1]),
    ("x-axis,2,3\ns,V,\n" + TABLE, "columns: '2'", X[:, 1]),
    ("x-axis,1,4\ntime,first,second\n" + TABLE, "columns: '4'", X[:, 2]),
    ("x-axis,2,3\n" + TABLE, "columns: '2'", X[:, 1]),
    ("x-axis,3,4\nsecond,Volt,Volt\n" + TABLE, "columns: '2'", X[:, 2]),
    ("Gain,2,1\n\ntime,a,b\n" + TABLE, "columns: 1", X[:, 1]),
    ("Gain,2,0\n\nsample,a,b\n" + TABLE, "columns: 0", X[:, 0]),
    (TABLE, "columns: '1:'", X[:, 1:]),
    (TABLE, "columns: '-1:'", X[:, -1:]),
    (TABLE, "columns: ['::2', 1, ':9']", X[:, [0, 2, 1, 0, 1, 2]]),
    ("a,0:2,b\n" + TABLE, "columns: '0:2'", X[:, 1]),
    (labview(True), "", X),
    (labview(False), "", X[:, 1:]),
    (labview(False, comment="|a remark, 5"), "columns: B", X[:, 2]),
    (labview(True, ",", comment="|remark"), "", X),
    (labview(False).replace(".", ","), "columns: [1, 2]", X[:, 1:]),
    (labview(False, segments=3), "columns: A", np.tile(X[:, 1], 3)),
    (labview(True, segments=2), "", np.tile(X, (2, 1))),
    ("-1.#J\n1.#INF\n-1.#INF00e+000\n1.#IO\n", "", [-np.inf, np.inf, -np.inf, np.inf]),
    ("1.#QNAN0\n-1.#IND\n1.#R\n", "", [np.nan] * 3),
]


def test_exports_give_their_samples(clweave):
    for k, (text, _, _) in enumerate(READABLE):
        (clweave.folder / f"{k}.lvm").write_text(text)
    reads = [f"path: {k}.lvm, {case[1]}".rstrip(", ") for k, case in enumerate(READABLE)]
    for got, (_, _, want) in zip(read_all(clweave, reads), READABLE, strict=True):
        assert_same(got, want)
    assert clweave.stderr == ""


def test_a_number_that_may_be_a_name_or_an_index_draws_a_warning(clweave):
    (clweave.folder / "a.csv").write_text("Gain,2,1\ntime,a,b\n" + TABLE)
    assert_same(clweave.run(["op: read, path: a.csv, columns: 1"]), X[:, 1])
    assert "line 1, column 3" in clweave.stderr
    assert "give -1" in clweave.stderr


def test_a_pipe_takes_a_range_of_known_length(clweave):
    read = "path: '-', format: csv, columns: "
    assert "an end" in first_line(clweave, read + "'1:'")
    job = clweave.pipeline([f"op: read, {read}'-2:'", "op: write, path: b.npy"])
    clweave("run", job, stdin=TABLE.encode())
    assert_same(np.load(clweave.folder / "b.npy"), X[:, 1:])
    assert "only 1 of the 2" in clweave("run", job, stdin=b"1\n2\n", status=2).stderr


def beside(*settings):
    lines = rows(",,,{1},{2},").splitlines(keepends=True)
    return "".join(f"{a},{line[2:]}" for a, line in zip(settings, lines, strict=False)) + "".join(
        lines[len(settings) :]
    )


BLOCKS = "BlockSize,24,24\nHResolution,1e-3,1e-3\nVUnit,V,V\nHOffset,0,0\n"
ADVISED = {
    "settings beside": (beside("Length,24", "Step,1e-3", ",", "Source,CH1"), {}, X[:, 1:]),
    "a word first beside": (beside("Source,CH1", "Length,24", "Step,0.5"), {}, X[:, 1:]),
    "the settings' column": (beside("Length,24", "Step,0.5", "Unit,V"), {"columns": 1}, X[:, 1:]),
    "names beside settings": (
        "Length,24,,Source,CH1,\nStep,0.5,,s,V,\n" + beside("Point,12", ",", "Unit,V"),
        {},
        X[:, 1:],
    ),
    "a count last": (
        "Type,FSV,\nSpan,100,Hz\nUnit,Hz,\nValues,24,\n" + rows("{1},{2},"),
        {},
        X[:, 1:],
    ),
    "no names under settings": ("Revision,0\nPoints,24\n" + rows("{1},{2}"), {}, X[:, 1:]),
    "settings as wide": (BLOCKS + rows(",{1},{2}"), {}, X[:, 1:]),
    "chosen under settings": (BLOCKS + rows(",{1},{2}"), {"columns": [1, 2]}, X[:, 1:]),
    "settings above one column": (
        "Length,24,\nLevel,0.5,\nSource,CH1,\nWaveform Data,\n" + rows("{1},"),
        {},
        X[:, 1],
    ),
    "numbers as settings": ("Size,24\nRate,1000\n" + rows(",{1}"), {"columns": 1}, X[:, 1]),
    "a table of settings": ("Size,Rate,Gain\n24,1000,2\nt,a,b\n" + TABLE, {}, X),
    "statistics below": (TABLE + "Mean,1,2\nMax,3,4\n", {}, X),
    "a last word": (TABLE + "the end\n", {}, X),
}


@pytest.mark.parametrize("name", ADVISED)
def test_following_the_advice_gives_the_samples_and_nothing_else(clweave, name):
    text, options, want = ADVISED[name]
    (clweave.folder / "a.csv").write_text(text)
    read = {"op": "read", "path": "a.csv"} | options
    message = clweave("check", clweave.pipeline([read, "op: print"]), status=(0, 2)).stderr
    hints = re.findall(r"'(\w+)' to (true|\d+|\[.*?\])", message)
    assert_same(clweave.run([read | {key: yaml.safe_load(value) for key, value in hints}]), want)


@pytest.mark.parametrize("first", ["ann,n/a", "ann,", "2024-01-31,NA"])
@pytest.mark.parametrize("column", ["level", 1])
def test_a_gap_in_the_first_row_is_not_taken_for_units(clweave, first, column):
    label = first.split(",")[0]
    text = f"who,level,note\n{first},{'' if first == 'ann,' else 'ok'}\n" + rows(label + ",{0},ok")
    (clweave.folder / "a.csv").write_text(text)
    read = f"op: read, path: a.csv, columns: {column}"
    assert "line 2" in clweave("check", clweave.pipeline([read]), status=(0, 2)).stderr
    assert_same(clweave.run([read + ", missing: nan"]), np.r_[np.nan, X[:, 0]])


def test_a_dash_under_a_name_may_stand_for_no_unit(clweave):
    (clweave.folder / "a.csv").write_text("who,level\ntext,-\n" + rows("ann,{0}"))
    assert_same(clweave.run(["op: read, path: a.csv, columns: level, missing: nan"]), X[:, 0])
    assert "line 2: it is taken for names or units" in clweave.stderr


def test_no_advice_drops_a_first_sample_that_is_misspelled(clweave):
    (clweave.folder / "a.csv").write_text("1.5.,2,3\n" + TABLE)
    assert "'skip'" not in first_line(clweave, "path: a.csv")


@pytest.mark.parametrize("fault", ["oops,1,2\n", "1,2\n", "Trigger,lost,here\n"])
@pytest.mark.parametrize("at", [2, 20])
def test_no_advice_drops_samples_around_a_faulty_line(clweave, fault, at):
    (clweave.folder / "a.csv").write_text(
        rows("{},{},{}", X[:at]) + fault + rows("{},{},{}", X[at:])
    )
    message = first_line(clweave, "path: a.csv")
    assert f"go on at line {at + 2}" in message
    assert not re.search("'(skip|rows)'", message)
