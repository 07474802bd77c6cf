"""Where yaml-cpp is lax, and the ways in which people save and mistype YAML."""

import pytest
from pipeline_text import RAMP, assert_refused, shapes, stages, submit


def test_a_duplicate_key_is_refused_with_both_lines(clweave):
    text = "stages:\n  - op: generate\n    shape: 4\n    expr: i\n    »shape: 8\n"
    assert_refused(clweave, text, "'shape' is given twice, first on line 3")


def test_merge_keys_merge_with_own_keys_first_and_then_earlier_bases(clweave):
    text = stages(
        "&base {op: generate, shape: 2, expr: i}",
        "&other {shape: 3, <<: *base}",
        "{<<: [*other, *base]}",
        "{<<: *other, shape: 5}",
    )
    assert shapes(clweave, text) == ["[2]", "[3]", "[3]", "[5]"]


def test_integers_are_read_as_people_mean_them(clweave):
    text = stages("{op: generate, shape: [010, 1_000, 1e3, 0x10, 2.0, '3', +1], expr: 0}")
    assert shapes(clweave, text) == ["[10, 1000, 1000, 16, 2, 3, 1]"]


@pytest.mark.parametrize(
    ("stage", "words"),
    [
        ("{op: frame, size: 2, hop: »two}", "'two' is not a number"),
        ("{op: reduce, keepdims: »maybe}", "must be true or false"),
        ("{op: print, »label: }", "'label' has no value"),
        ("{op: print, »label: null}", "'label' has no value"),
        ("{»op:print}", "put a space after the colon"),
        ("{op: map, expr: max(x, »0)}", "quote it"),
        ("{op: map, expr: where(x > 0, »x, 0)}", "quote it"),
        ("{op: write, path: $»{p}.npy}", "quote a value that has ${name}"),
        ("{op: read, path: »*.npy}", "quote text"),
        ("{op: print, label: »!include x}", "the tag '!include'"),
        ("&loop {op: print, label: »*loop}", "cycle"),
        ("{op: print, <<: »*base}", "mark an earlier node with &name"),
        ('{op: read, path: "data\\s»ignal.npy"}', "use single quotes"),
        ("{op: print, <<: »1}", "merges mappings only"),
        ("»{op: map, expr: x\n  - {op: print}", "bracket is still open on line 4"),
        ("{op: print}\n---\n»stages: []", "a second YAML document"),
        ("{op: print}\n\t»- {op: print}", "spaces, not tabs"),
        ("{op: print, label: été, »lable: x}", "did you mean 'label'?"),
    ],
)
def test_a_mistake_is_refused_at_its_place(clweave, stage, words):
    assert_refused(clweave, stages(RAMP, stage), words)


@pytest.mark.parametrize(
    "text",
    [
        'stages:\n  - op: read\n    path: »"a.npy',
        "stages:\n  - op: read\n    path: »'it''s\n",
        stages('{op: print, label: »"a \\" b}', "{op: print, label: it's}"),
        stages("{op: print, label: 'fine'} # it's", '{op: print, label: »"a}', '{label: "b"}'),
        "description: 'over\n  two lines'\nstages:\n  - op: read\n    path: »'a\n  - op: 'print'\n",
    ],
)
def test_an_unclosed_quote_is_refused_where_it_opens(clweave, text):
    assert_refused(clweave, text, "quote is never closed")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.rstrip(),
        lambda text: text + "...\n",
        lambda text: text + "---\n",
    ],
)
def test_line_ends_and_markers_change_neither_meaning_nor_places(clweave, save):
    text = "---\n" + stages(RAMP, "op: frame\n    size: 2")
    assert shapes(clweave, save(text)) == ["[4]", "[2, 2]"]
    message = submit(clweave, save(text.replace("size", "sise")), status=2).stderr
    assert message.startswith("job.yaml:5:5: error: ")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b"# nothing\n", "empty"),
        (b"```yaml\nstages: []\n```\n", "Markdown fence"),
        ("stages:\n\u00a0- op: print".encode(), "line 2 has a no-break space"),
        (b",", "stray comma"),
        (stages(RAMP).encode("utf-16"), "UTF-8"),
        (b"- {op: print}", "under 'stages:'"),
    ],
)
def test_a_file_that_is_no_pipeline_is_refused(clweave, content, words):
    message = submit(clweave, content, status=2).stderr
    assert message.startswith("job.yaml:1:1: error: ")
    assert words in message


def test_windows_1252_is_refused_in_a_value_but_not_in_a_comment(clweave):
    assert shapes(clweave, ("# 5 µs\n" + stages(RAMP)).encode("cp1252")) == ["[4]"]
    text = stages("{op: read, path: été.npy}").encode("cp1252")
    message = submit(clweave, text, status=2).stderr
    assert message.startswith("job.yaml:2:22: error: this text is not UTF-8")


def test_a_missing_file_or_a_folder_is_refused(clweave):
    assert "absent.yaml: error: cannot read" in clweave("run", "absent.yaml", status=2).stderr
    assert "Is a directory" in clweave("run", ".", status=2).stderr
