#include "catch.hpp"
#include "device/build_log.hpp"

TEST_CASE("a log that ignores #line marks is made to follow them") {
    const std::string source = "int a;\n"
                               "#line 1 \"my \\\"part\\\".h\"\n"
                               "int b;\n"
                               "#line 7 \"main.cl\"\n"
                               "\n"
                               "int c;\n";
    const std::string log = "<kernel>:1:5: error: a\n"
                            "<kernel>:3:5: error: b\n"
                            "int b;\n"
                            "<kernel>:6:5: note: c\n";
    CHECK(clweave::with_marked_places(log, source) == "<kernel>:1:5: error: a\n"
                                                      "my \"part\".h:1:5: error: b\n"
                                                      "int b;\n"
                                                      "main.cl:8:5: note: c\n");
}
