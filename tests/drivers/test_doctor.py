"""clweave doctor."""

import re

from chunks import faults
from disguise import pose_as
from outside_plugins import use


def verdicts(report):
    """Of the last device's checks, by title."""
    lines = re.findall(r"^  (ok|FAIL|skip) +([^:\n]*)", report.split("\nDevice ")[-1], re.MULTILINE)
    return {title: verdict for verdict, title in lines}


def test_a_sound_device_passes_every_check(clweave):
    report = clweave("doctor", "--devices", 0).stdout
    assert len(verdicts(report)) >= 9 and set(verdicts(report).values()) == {"ok"}
    assert report.startswith("clweave ") and report.endswith("Every check passed.\n")


def test_it_says_why_each_driver_and_plugin_does_not_load(clweave):
    vendors = clweave.folder / "vendors"
    vendors.mkdir()
    libraries = {
        "blank": "",
        "empty": f"{clweave.build}/lib/libempty_platform.so",
        "gone": "libuninstalled.so",
        "other": "libm.so.6",
    }
    for name, library in libraries.items():
        (vendors / f"{name}.icd").write_text(f"{library}\n")
    clweave.env["OCL_ICD_VENDORS"] = f"{vendors}/"
    clweave.env.pop("OCL_ICD_FILENAMES", None)
    use(clweave, "orphan")
    done = clweave("doctor", status=1)
    assert "blank.icd: it names no library" in done.stdout
    assert re.search("empty.icd: .* with 0 devices", done.stdout)
    assert "gone.icd: libuninstalled.so: cannot open shared object file" in done.stdout
    assert "other.icd: libm.so.6 is no OpenCL driver" in done.stdout
    assert "orphan.so was not loaded: libabsent.so" in done.stdout
    assert "no OpenCL platform has a usable device" in done.stderr


def test_a_wrong_function_fails_its_check_and_no_other(clweave):
    pose_as(clweave, "type=2 float64=0")
    clweave.env["CLWEAVE_CACHE_DIR"] = "cache"
    prefix = faults(clweave, **{"from": "exp(", "to": "exp2("})
    found = verdicts(clweave("doctor", prefix=prefix, status=1).stdout)
    assert found.pop("elementary functions") == "FAIL"
    assert found.pop("transforms in float64") == "skip"
    assert set(found.values()) == {"ok"}
