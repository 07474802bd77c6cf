"""The plugins that tests/CMakeLists.txt builds, each in a folder of its own."""


def folder_of(clweave, name):
    return clweave.build / "lib" / "test_plugins" / name


def use(clweave, *names):
    clweave.env["CLWEAVE_PLUGIN_PATH"] = ":".join(str(folder_of(clweave, name)) for name in names)
