"""docs/plugins.md, followed as a new user would."""

import re
import subprocess


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)


def test_every_command_of_the_tutorial_does_what_the_page_shows(installed):
    page = (installed.root / "docs" / "plugins.md").read_text()
    folder = installed.folder
    env = installed.env | {"HOME": str(folder), "XDG_DATA_HOME": ""}
    commands = 0
    for language, text in blocks(page):
        if language == "cpp":
            onepole = (installed.root / "examples/onepole/onepole.cpp").read_text()
            assert text == (folder / "softclip.cpp").read_text() or text in onepole
        elif language != "console":
            # Such a block is a file, with its name in a comment on the first line.
            (folder / text.split()[1]).write_text(text)
        else:
            for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.MULTILINE):
                commands += 1
                if command.startswith("cd "):
                    folder /= command[3:]
                    continue
                done = subprocess.run(
                    command, shell=True, cwd=folder, env=env, capture_output=True, text=True
                )
                printed = done.stdout + done.stderr
                assert done.returncode == (2 if "error:" in shown else 0), command + "\n" + printed
                for line in shown.splitlines():
                    pattern = ".+".join(map(re.escape, line.split(" ... ")))
                    assert re.search(f"^{pattern}$", printed, re.MULTILINE), printed
                assert "clweave: warning" not in printed
    assert commands == page.count("\n$ ") > 10

    needed = subprocess.check_output(["readelf", "-d", folder / "build/softclip.so"], text=True)
    assert set(re.findall(r"NEEDED.*\[(.*?)\.so", needed)) <= {
        "libstdc++",
        "libm",
        "libgcc_s",
        "libc",
    } | set(re.findall(r"ld-linux[\w-]*", needed))
    subprocess.run(["cmake", "--install", "build", "--prefix", "to"], cwd=folder, check=True)
    assert (folder / "to/lib/clweave/softclip.so").exists()


def test_the_abi_reference_names_every_extension_option_type_and_flag(installed, prefix):
    page = (installed.root / "docs" / "abi.md").read_text()
    headers = "".join(file.read_text() for file in prefix.glob("include/clweave/abi/*.h"))
    names = re.findall(r'"(clweave\.\w+/\d+)"', headers)
    names += re.findall(r"^ +CLW_(?:OP|OPTION)_(\w+)", headers, re.MULTILINE)
    assert len(names) > 20
    assert [name for name in names if f"`{name}`" not in page] == []
