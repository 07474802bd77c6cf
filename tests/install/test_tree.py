"""The installed tree and the Debian package."""

import json
import re
import shutil
import subprocess

import numpy as np
import pytest


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def binaries(prefix):
    return [*prefix.glob("bin/*"), *prefix.glob("lib/**/*.so")]


def names(folder, pattern):
    return sorted(str(file.relative_to(folder)) for file in folder.glob(pattern))


def hiding(*folders):
    """The start of a command that sees these folders empty, in a mount namespace of its own."""
    script = (
        'while [ "$1" != -- ]; do mount -t tmpfs none "$1" || exit; shift; done; shift; exec "$@"'
    )
    start = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *folders, "--"]
    if not shutil.which("unshare") or subprocess.run([*start, "true"], check=False).returncode:
        pytest.skip("this system allows no mount namespace")
    assert output(*start, "ls", "-A", folders[-1]) == ""
    return start


@pytest.mark.parametrize("hidden", [False, True])
def test_the_main_job_and_wprime_run_from_a_moved_install(installed, prefix, hidden):
    start = hiding(installed.build, installed.root) if hidden else []
    installed.env["CLWEAVE_CACHE_DIR"] = str(prefix.parent / "cache")
    done = installed("run", prefix / "share/clweave/pipelines/spectrum.yaml", prefix=start)
    assert (done.stderr, done.stdout.split()[-1]) == ("", "1000")
    # Tones at 1000 Hz and 2500 Hz, in 1024 samples at 8000 Hz.
    power = np.load(installed.folder / "power.npy")
    assert (power.argmax(), 200 + power[200:].argmax()) == (128, 320)
    assert output(*start, prefix / "bin/wprime", "13", env=installed.env) == "0\n1\n"


def test_the_tree_has_every_plugin_header_and_pipeline_and_the_schema(installed, prefix):
    root = installed.root
    for pattern in ("lib/clweave*/*.so", "lib/clweave/cluster/*", "lib/clweave/library/*"):
        assert names(prefix, pattern) == names(installed.build, pattern)
    assert names(prefix / "include", "**/*") == names(root / "framework/include", "**/*")
    assert names(prefix / "share/clweave", "pipelines/*") == names(root, "pipelines/*")
    assert (prefix / "share/clweave/pipeline.schema.json").read_text() == installed("schema").stdout
    listing = installed("ops", "--json")
    assert listing.stderr == ""
    assert all(op["file"].startswith(str(prefix)) for op in json.loads(listing.stdout))


def test_nothing_leads_back_to_the_build_or_into_the_working_directory(installed, prefix):
    texts = [file.read_text() for file in prefix.glob("lib/cmake/clweave/*")]
    for file in [*binaries(prefix), *installed.build.glob("lib/clweave/*.so")]:
        for path in re.findall(r"R(?:UN)?PATH.*\[(.*)\]", output("readelf", "-d", file)):
            assert all(entry.startswith(("/", "$ORIGIN")) for entry in path.split(":")), file
            texts.append(path)
    for place in (installed.root, installed.build, prefix.parent):
        assert not any(str(place) in text for text in texts)


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="not a Debian system")
def test_the_package_depends_on_each_library_that_it_needs_and_on_a_driver(installed, prefix):
    folder = installed.folder
    output("cpack", "--config", installed.build / "CPackConfig.cmake", "-B", folder, cwd=folder)
    (package,) = folder.glob("clweave_*.deb")
    depends = set(
        re.findall(r"(?:^|[,|] )([^ ,\n]+)", output("dpkg-deb", "-f", package, "Depends"))
    )
    output("dpkg-deb", "--extract", package, folder / "root")
    usr = folder / "root" / "usr"
    assert names(usr, "**/*") == names(prefix, "**/*")
    assert output(usr / "bin/clweave", "schema", env=installed.env) == installed("schema").stdout

    needed = set(re.findall(r"NEEDED.*\[(.*)\]", output("readelf", "-d", *binaries(usr))))
    needed -= {file.name for file in binaries(usr)}
    assert {"libOpenCL.so.1", "libsndfile.so.1"} <= needed
    owners = output("dpkg-query", "--search", *(f"*/{library}" for library in needed))
    for library in needed:
        found = re.findall(rf"^([^:]+).* /.*/{re.escape(library)}$", owners, re.MULTILINE)
        assert depends & set(found), library
    assert "opencl-icd" in depends
    assert "fonts-dejavu-core" in output("dpkg-deb", "-f", package, "Recommends")
    assert not any(name.endswith("-dev") for name in depends)


def test_the_build_folder_is_a_cmake_package_too(clweave):
    package = f"-DCMAKE_PREFIX_PATH={clweave.build}"
    output("cmake", "-S", clweave.root / "examples/mulaw", "-B", clweave.folder, package)
    output("cmake", "--build", clweave.folder)
    assert "mulaw (plugin mulaw)" in clweave("ops", "mulaw", "--plugin-path", ".").stdout
