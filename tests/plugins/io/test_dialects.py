"""Tables as spreadsheets, instruments and other programs write them."""

import io

import numpy as np
import pytest
from compare import assert_same

TABLE = np.array([[0, 1.5], [0.25, -1234.75], [0.5, 2000]])
CLEAN = "time,level\n0,1.5\n0.25,-1234.75\n0.5,2000\n"
BARE = CLEAN.split("\n", 1)[1]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
NAMED = "columns: [time, level]"


def savetxt(**settings):
    text = io.StringIO()
    np.savetxt(text, TABLE, **settings)
    return text.getvalue()


def each_line(pattern, text=CLEAN):
    return "".join(pattern.format(*line.split(",")) + "\n" for line in text.splitlines())


def read(clweave, content, options=""):
    path = clweave.folder / "a.txt"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [f"op: read, path: a.txt, {options}"]


SAME = {
    "semicolons and decimal commas": (GERMAN, NAMED),
    "decimal commas and no header": (GERMAN.split("\n", 1)[1], ""),
    "decimal commas and spaces": (GERMAN.replace(";", " "), ""),
    "decimal commas in quotes": (each_line('"{}","{}"').replace(".", ","), ""),
    "tabs and UTF-16": (CLEAN.replace(",", "\t").encode("utf-16"), NAMED),
    "big-endian UTF-16": (("\ufeff" + CLEAN).encode("utf-16-be"), NAMED),
    "Windows-1252": (GERMAN.replace("level", "Höhe µm").encode("cp1252"), "columns: [0, HÖHE µm]"),
    "bars": (CLEAN.replace(",", " | "), NAMED),
    "colons": (CLEAN.replace(",", ":"), "delimiter: colon"),
    "another case": (CLEAN.upper(), NAMED),
    "savetxt": (savetxt(header="a run\ntime level", footer="the end"), NAMED),
    "savetxt with commas": (savetxt(header="time,level", delimiter=","), "header: true"),
    "MATLAB's -ascii": ("% time level\n" + savetxt(fmt="%16.7e"), NAMED),
    "MATLAB's -tabs": (savetxt(fmt="%16.7e", delimiter="\t", newline="\t\r\n"), ""),
    "Fortran": (savetxt(fmt="%.8E").replace("E", "D"), ""),
    "comments": (CLEAN.replace("1.5\n", "1.5 # odd\n#9,9\n// note\n"), ""),
    "a Markdown fence": (f"```csv\n{CLEAN}```\n", ""),
    "a title": ("Run 5, bench 2, Monday\n\n" + CLEAN, ""),
    "a title alone": ("2024 results\n" + BARE, ""),
    "Excel's hint": ("sep=;\n" + GERMAN, ""),
    "Excel's padding": ("Title,,,\n,,,\n" + each_line("{},{},,") + ",,,\n,,,\n", ""),
    "a long preamble": ("Model,MSO54\n" + "Points,3\n" * 50 + "\n" + CLEAN, ""),
    "a preamble with tabs": ("Samples\t3\n" * 9 + CLEAN, ""),
    "a preamble above labels": ("Rate,10,1\nAt,5,5\n" + each_line("a,{},{}"), NAMED),
    "groups and units": ("scope,scope\ntime,level\ns,V\n" + BARE, NAMED),
    "Rigol": (
        "time,level,Start,Increment,\nSequence,Volt,0,1e-5\n" + each_line("{},{},", BARE),
        NAMED,
    ),
    "Tektronix": (
        "Record Length,3,,0,1.5,\nSource,CH1,,0.25,-1234.75,\n,,,0.5,2000,\n",
        "columns: [3, 4]",
    ),
    "pandas' index": (",0,1\n" + each_line("7,{},{}", BARE), "columns: ['0', '1']"),
    "dates": (each_line("5 Jan 2024 12:00,{},{}", BARE), "columns: [1, 2]"),
    "text and no header": (each_line('{},{},5" a;b', BARE), "columns: [0, 1]"),
    "labels like comments": ("id," + CLEAN.replace("\n0", "\n#1,0"), NAMED),
    "typography": (CLEAN.replace("-", "\u2212").replace("1.5", "1.5\u00a0"), ""),
    "thousands": (GERMAN.replace("1234", "1.234").replace("2000", "2.000"), "thousands: point"),
    "thin thousands": (GERMAN.replace("1234", "1\u202f234"), "thousands: space"),
    "skip and rows": ('1\n"\n' + CLEAN + "9,9\nthe end\n", "skip: 2, rows: 3"),
    "rows to drop": (CLEAN + "1,NA\n#N/A,2\n,\n3,\n", "missing: skip"),
}


@pytest.mark.parametrize("name", SAME)
def test_a_dialect_gives_the_clean_files_table(clweave, name):
    assert_same(clweave.run(read(clweave, *SAME[name])), TABLE)
    assert "warning" not in clweave.stderr


@pytest.mark.parametrize(
    ("text", "options", "want"),
    [
        ("1,5\n2\n", "decimal: comma", [1.5, 2]),
        ("Wert\n1,5\n2,25\n3\n", "columns: wert", [1.5, 2.25, 3]),
        ("# by x, version 1.2\n\nroom|0,09\n", "columns: 1", [0.09]),
        ("1,5 2,5 x\n", "columns: 0", [1.5]),
        ("Sensor A, bench 3\n\n1,2,3\n", "", [[1.0, 2, 3]]),
        ("# who,n\nann,5\n", "columns: 1", [5.0]),
        ("1,5\n2,25\n", "", [[1.0, 5], [2, 25]]),
        ("a;b\n1,500;2\n", "", [[1.5, 2]]),
        ("a\tb\n1,500\t0,5\n", "columns: a", [1.5]),
        ('a\n"1,500"\n', "thousands: ','", [1500.0]),
        ('a\n\n1\n""\n\n\n2\n\n', "missing: nan", [np.nan, 1, np.nan, np.nan, np.nan, 2]),
        ("1,\n,\n\n#DIV/0!,4\n", "missing: -1, dtype: int8", np.int8([[1, -1], [-1, -1], [-1, 4]])),
        ("1 + 2i;3,5-1j\n", "dtype: complex128", [[1 + 2j, 3.5 - 1j]]),
        (" (1e+00+2e+00j)  (0e+00-1e+00j)\n", "dtype: complex64", np.complex64([[1 + 2j, -1j]])),
        ("a,A\n1,2\n", "columns: A", [2.0]),
        ("5,3,setosa\n4,3,setosa\n", "columns: 0", [5.0, 4]),
        ("a\tb\n9007199254740993\t1,5\n", "columns: a, dtype: int64", [2**53 + 1]),
    ],
)
def test_what_the_file_or_an_option_settles(clweave, text, options, want):
    assert_same(clweave.run(read(clweave, text, options)), want)
    assert "warning" not in clweave.stderr


@pytest.mark.parametrize(
    ("text", "options", "line", "option"),
    [
        ("level\n1,5\n2,25\n", "", 2, "'decimal'"),
        ("2,700968e+01\n", "", 1, "'decimal'"),
        ("1,5\n2,05\n", "", 1, "'decimal'"),
        ("1,5\n2\n3,5\n", "", 2, "'decimal'"),
        ("a\tb\n1,234\t2\n", "", 2, "'thousands'"),
        ("a;b\n0,5;1.234\n", "columns: b", 2, "'thousands'"),
        ("a;b\n1.5;2\n" + "1;2\n" * 30000 + "2,5;1\n", "", 30003, "has a decimal comma"),
        ('a,b\n"1,234.5",2\n', "", 2, "'thousands' to \",\""),
        ("a;b\n1.5;2\n", "decimal: comma", 2, "'decimal'"),
        ('a,b\n"12,34.5",2\n', "thousands: comma", 2, "not a number"),
        ("a,b\n1,5,2,5\n", "", 1, "'skip' to 1"),
        ("a,b,c\n1,2\n", "columns: a", 1, "3 names"),
        ("a,b\noops,1\n2,3\n", "columns: a", 2, "'skip'"),
        ("a,b,c\nx,1\ny,2,3\nz,2,3\n", "columns: c", 2, "2 cells"),
        ("name,2020\nann,5\n", "columns: 1", 1, "'header'"),
        ("1\n" + CLEAN, "", 1, "'skip' to 1"),
        (CLEAN + CLEAN, "", 5, "'rows' to 3"),
        ("a,n\nx,1\ny,2\nTotal,3\n", "columns: n", 4, "'rows' to 2"),
        ("a,b\n1,2\n#N/A,3\n", "", 3, "'missing'"),
        ("a,b\n1,\n2,\n", "", 2, "'missing'"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_ambiguous_table_is_refused_by_line_and_option(clweave, text, options, line, option):
    message = clweave.refusal(read(clweave, text, options)).splitlines()[0]
    assert f"'a.txt', line {line}" in message
    assert option in message


@pytest.mark.parametrize(
    ("text", "want", "line", "settled"),
    [
        ("Rate,1000\n1,2,3\n", [[1.0, 2, 3]], 1, "skip: 1"),
        ("level\noops\n1\n", [1.0], 2, "header: true"),
        ("1,2\n,\n3,4\n", [[1.0, 2], [3, 4]], 2, "missing: skip"),
        ("1.500;2\n", [[1.5, 2]], 1, "decimal: point"),
    ],
)
def test_a_likely_reading_warns_until_an_option_confirms_it(clweave, text, want, line, settled):
    assert_same(clweave.run(read(clweave, text)), want)
    assert f"'a.txt', line {line}" in clweave.stderr
    assert f"'{settled.split(':')[0]}'" in clweave.stderr
    assert_same(clweave.run(read(clweave, text, settled)), want)
    assert "warning" not in clweave.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("delimiter: x", "one of comma, semicolon, tab"),
        ("decimal: comma, thousands: ','", "the same mark"),
        ("missing: nan, dtype: int32", "int32 cannot hold nan"),
        ("skip: 9", "lower 'skip'"),
    ],
)
def test_options_that_cannot_work(clweave, options, cause):
    assert cause in clweave.refusal(read(clweave, CLEAN, options))
