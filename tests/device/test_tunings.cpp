#include "core/system.hpp"
#include "device/tunings.hpp"

#include "catch.hpp"
#include "scratch.hpp"

using namespace clweave;

// Never change these bytes: they are the format's promise.
TEST_CASE("a stored tuning of format 1 is read, and one of another format is not") {
    const std::string name = "1a6b19f7494518938612e322cdc45a3f";
    const std::string entry = " 5f236883181c6f9b57130808208a2731\npoints=4";
    const ScratchFolder folder;
    const auto choice_in = [&](const std::string& file) {
        REQUIRE(make_folders(folder.path + "/tunings"));
        REQUIRE(replace_file(folder.path + "/tunings/" + name, file));
        Tunings tunings(folder.path, "a platform\na device\na driver\n1");
        return std::string(tunings.get("fft/1 float32 complex 1024 rows"));
    };
    CHECK(choice_in("clweave 1" + entry) == "points=4");
    CHECK(choice_in("clweave 2" + entry).empty());
}
