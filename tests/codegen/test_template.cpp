#include "core/template.hpp"

#include "catch.hpp"

#include <bit>
#include <cstdlib>
#include <random>

using namespace clweave;

TEST_CASE("a template's holes are filled wherever they stand") {
    CHECK(fill_template("{{T}} f{{n}}({{T}} x) { return x -{{k}}; }",
                        {{"T", Dtype::complex64}, {"n", 8}, {"k", -3}}) ==
          "float2 f8(float2 x) { return x -(-3); }");
}

TEST_CASE("C's own braces and a value's braces are not holes") {
    CHECK(fill_template("int a[][2] = {{1, 2}, {{{n}}, 4}};", {{"n", 3}}) ==
          "int a[][2] = {{1, 2}, {3, 4}};");
    CHECK(fill_template("{{a}} {{b}}", {{"a", "{{b}}"}, {"b", 1}}) == "{{b}} 1");
    CHECK(fill_template("{{", {}) == "{{");
}

TEST_CASE("an unfilled hole is an error with its line and the likely name") {
    CHECK_THROWS_WITH(fill_template("\n\n{{radix}}", {{"radx", 4}}),
                      has_text("line 3") && has_text("{{radix}}") && has_text("'radx'"));
}

TEST_CASE("a value with no hole, or given twice, is an error") {
    CHECK_THROWS_WITH(fill_template("{{a}}", {{"a", 1}, {"b", 2}}), has_text("no hole {{b}}"));
    CHECK_THROWS_WITH(fill_template("{{a}}", {{"a", 1}, {"a", 2}}), has_text("twice"));
}

TEST_CASE("floating constants are written in hex, rounded once") {
    CHECK(fill_template("{{f}} {{d}}", {{"f", 0.1F}, {"d", 0.1}}) ==
          "0x1.99999ap-4f 0x1.999999999999ap-4");
    CHECK(literal(Dtype::float32, 0.1) == "0x1.99999ap-4f");
    CHECK(literal(Dtype::float64, -0.0) == "(-0x0p+0)");
    CHECK(literal(Dtype::complex64, NAN, -INFINITY) ==
          "((float2)(((float)NAN), ((float)-INFINITY)))");
}

TEST_CASE("the C library reads every constant back to the same bits") {
    std::mt19937_64 random(1);
    for (int round = 0; round < 2000; ++round) {
        // Every fourth number is subnormal.
        const uint64_t bits = random() >> (round % 4 == 0 ? 12 : 1);
        if (const auto x = std::bit_cast<double>(bits); std::isfinite(x)) {
            const double read = std::strtod(literal(Dtype::float64, x).c_str(), nullptr);
            REQUIRE(std::bit_cast<uint64_t>(read) == bits);
        }
    }
}
