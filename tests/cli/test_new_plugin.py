"""What `clweave new-plugin` writes and refuses. tests/install builds the project."""

import pytest


def test_the_operation_has_the_given_name_and_at_most_twenty_lines(clweave):
    clweave("new-plugin", "my-gain")
    source = (clweave.folder / "my-gain" / "my-gain.cpp").read_text()
    assert 'pointwise("my-gain"' in source
    assert len(source.splitlines()) <= 20
    assert not any("@" in file.read_text() for file in (clweave.folder / "my-gain").iterdir())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "new-plugin needs a NAME"),
        (["a/b"], "cannot name a plugin"),
        (["2x"], "cannot name a plugin"),
        ([""], "cannot name a plugin"),
        (["rfft"], "is taken by"),
        (["array"], "is taken by"),
    ],
)
def test_a_name_that_could_not_work_is_refused(clweave, arguments, words):
    assert words in clweave("new-plugin", *arguments, status=2).stderr
    assert not any(clweave.folder.iterdir())


def test_nothing_is_overwritten(clweave):
    (clweave.folder / "mine").mkdir()
    for name, path in {"mine": "mine/mine.cpp", "notes": "notes"}.items():
        (clweave.folder / path).write_text("precious")
        assert f"./{name} already exists" in clweave("new-plugin", name, status=2).stderr
        assert (clweave.folder / path).read_text() == "precious"
