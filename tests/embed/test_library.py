"""libclweave from a moved install, as docs/embedding.md uses it."""

import re
import subprocess


def test_the_example_builds_against_a_moved_install_that_exports_only_the_header(clweave):
    def output(*command):
        return subprocess.check_output(command, cwd=clweave.folder, env=clweave.env, text=True)

    page = (clweave.root / "docs/embedding.md").read_text()
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    for name, language in {
        "power.yaml": "yaml",
        "power.cpp": "cpp",
        "CMakeLists.txt": "cmake",
    }.items():
        (clweave.folder / name).write_text(blocks[language])
    output("cmake", "--install", clweave.build, "--prefix", "first")
    prefix = (clweave.folder / "first").rename(clweave.folder / "moved")
    output("cmake", "-G", "Ninja", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", "build")
    assert output("build/power").split() == [str((16 * gain) ** 2) for gain in (1, 2, 3)]

    symbols = output(
        "nm", "--dynamic", "--defined-only", "--demangle", prefix / "lib/libclweave.so"
    )
    assert "clweave::Pipeline::run" in symbols
    for line in symbols.splitlines():
        assert re.match(r"\w+ \w ([a-z ]+ for )?clweave::Pipeline(Error|::(?!State))", line), line

    (prefix / "lib/clweave/fft.so").unlink()
    done = subprocess.run("build/power", cwd=clweave.folder, capture_output=True, text=True)
    assert done.returncode == 2
    assert "power.yaml:6:10: error: stage 3 (rfft): unknown operation" in done.stderr
