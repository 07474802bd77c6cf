"""Where plugins are looked for, and what becomes of a file that cannot be loaded."""

import json
import os
import shutil

import pytest
from outside_plugins import folder_of, use
from pipeline_text import RAMP, shapes, stages, submit

USES_PLAIN = stages(RAMP, "{op: plain}", "{op: print}")


def copy_plain(clweave, folder):
    (clweave.folder / folder).mkdir(parents=True, exist_ok=True)
    return shutil.copy(folder_of(clweave, "plain") / "plain.so", clweave.folder / folder)


def loaded(clweave, *flags):
    """The file of each operation, and the warnings."""
    done = clweave("ops", "--json", *flags, prefix=["timeout", "60"])
    return {op["name"]: op["file"] for op in json.loads(done.stdout)}, done.stderr


def test_plugins_are_found_by_flag_or_by_the_pipeline_and_loaded_once(clweave):
    folder = folder_of(clweave, "plain")
    assert "unknown operation 'plain'" in clweave("ops", "plain", status=2).stderr
    assert shapes(clweave, USES_PLAIN, "--plugin-path", folder) == ["[4]", "[4]"]
    assert shapes(clweave, f"plugin_paths: ['{folder}']\n{USES_PLAIN}") == ["[4]", "[4]"]
    use(clweave, "plain")
    assert clweave("ops", "plain", "--plugin-path", folder).stderr == ""


def test_of_two_definitions_the_earlier_place_wins(clweave):
    places = ["data/clweave/plugins", "first", "second", "flag", "pipeline"]
    files = [copy_plain(clweave, place) for place in places]
    first, second, flag, pipeline = (clweave.folder / place for place in places[1:])
    clweave.env["XDG_DATA_HOME"] = str(clweave.folder / "data")
    clweave.env["CLWEAVE_PLUGIN_PATH"] = f"{first}:{second}"
    for k, winner in enumerate(files):
        done = submit(clweave, f"plugin_paths: '{pipeline}'\n{USES_PLAIN}", "--plugin-path", flag)
        assert done.stderr.splitlines() == [
            f"clweave: warning: the plugin {loser} was not loaded: its operation 'plain' is "
            f"already defined by {winner}; rename it, or remove one of them"
            for loser in files[k + 1 :]
        ]
        os.remove(winner)


def test_the_users_folder_is_under_home_and_cannot_replace_a_built_in_plugin(clweave):
    folder = clweave.folder / ".local/share/clweave/plugins"
    clweave.env.pop("XDG_DATA_HOME", None)
    clweave.env["HOME"] = str(clweave.folder)
    assert loaded(clweave)[1] == ""
    file = copy_plain(clweave, folder)
    shutil.copy(clweave.build / "lib/clweave/matmul.so", folder)
    files, warnings = loaded(clweave)
    assert files["plain"] == file
    assert files["matmul"] == str(clweave.build / "lib/clweave/matmul.so")
    assert f"{folder}/matmul.so was not loaded" in warnings


def test_the_working_directory_is_never_searched_unasked(clweave):
    for folder in (".", "lib/clweave", "clweave/plugins", ".local/share/clweave/plugins"):
        copy_plain(clweave, folder)
    for home in ("", "."):
        clweave.env |= {"XDG_DATA_HOME": home, "HOME": home, "CLWEAVE_PLUGIN_PATH": "::"}
        assert "plain" not in loaded(clweave, "--plugin-path", "")[0]
    assert "unknown operation 'plain'" in submit(clweave, USES_PLAIN, status=2).stderr
    assert "plain" in loaded(clweave, "--plugin-path", ".")[0]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("future", "future.so was not loaded: it was built for plugin ABI 1000"),
        ("orphan", "orphan.so was not loaded: libabsent.so: cannot open shared object file"),
        ("absent", "libabsent.so was not loaded: it is no clweave plugin"),
        ("namesake", "namesake.so was not loaded: a plugin called 'plain' is already loaded from"),
        ("nowhere", "cannot read the plugin folder"),
    ],
)
def test_a_plugin_that_cannot_load_is_named_and_the_others_load(clweave, name, reason):
    use(clweave, "plain", name, "softclip")
    files, warnings = loaded(clweave)
    assert reason in warnings
    assert {"read", "plain", "softclip"} <= files.keys()
    assert name not in files


def test_a_plugin_that_lacks_a_library_speaks_up_only_where_it_may_be_needed(clweave):
    use(clweave, "orphan")
    assert submit(clweave, stages(RAMP, "{op: print}")).stderr == ""
    for stage in ("{op: orphan}", "{op: write, path: x.odd}", "{op: write, path: x, format: odd}"):
        message = submit(clweave, stages(RAMP, stage), status=2).stderr
        assert "orphan.so was not loaded: libabsent.so: cannot open shared object" in message


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("exception", "thrown in load"),
        ("number", "it threw an unknown exception"),
        ("status", "no licence"),
        ("null", "the plugin passed a null pointer"),
        ("size", "its clw_plugin needs a struct_size"),
        ("key", "its operation 'unruly' has a second key 'id'"),
        ("default", "its operation 'unruly' has a bad default: 'count' must be an integer"),
    ],
)
def test_a_plugin_that_fails_while_it_loads_leaves_nothing_behind(clweave, fault, reason):
    use(clweave, "unruly", "plain")
    assert "unruly" in loaded(clweave)[0]
    clweave.env["FAULT"] = fault
    files, warnings = loaded(clweave)
    assert f"unruly.so was not loaded: {reason}" in warnings
    assert "plain" in files
    assert "unruly" not in files


def test_an_exception_through_the_dynamic_loader_ends_the_run_and_does_not_hang_it(clweave):
    use(clweave, "unruly")
    clweave.env["FAULT"] = "constructor"
    message = submit(clweave, stages(RAMP, "{op: print}"), command="run", status=1).stderr
    assert 'unruly.so threw "too early"' in message


def test_damaged_files_are_named_and_the_rest_of_their_folder_loads(clweave):
    folder = clweave.folder
    whole = (folder / copy_plain(clweave, ".")).read_bytes()
    (folder / "text.so").write_text("not a library")
    (folder / "empty.so").touch()
    (folder / "header.so").write_bytes(whole[:100])
    (folder / "cut.so").write_bytes(whole[:2048])
    (folder / "foreign.so").write_bytes(whole[:18] + b"\x02\x00" + whole[20:])  # e_machine: SPARC
    (folder / "folder.so").mkdir()
    (folder / "link.so").symlink_to("nothing")
    os.mkfifo(folder / "pipe.so")
    files, warnings = loaded(clweave, "--plugin-path", ".")
    assert files["plain"] == "./plain.so"
    for name, reason in {
        "text": "it is no clweave plugin",
        "empty": "it is no clweave plugin",
        "header": "the file is cut short",
        "cut": "the file is cut short",
        "foreign": "it was built for another kind of processor",
        "folder": "it is not a regular file",
        "link": "No such file",
        "pipe": "it is not a regular file",
    }.items():
        assert f"./{name}.so was not loaded: {reason}" in warnings
