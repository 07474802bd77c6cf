#include "expr/syntax.hpp"
#include "kernel/position.hpp"

#include "catch.hpp"

#include <random>
#include <regex>

using namespace clweave;

namespace {

// Index code is C with casts and marked lengths; without those it is the expression language, once
// / is //.
int64_t index_value(std::string code) {
    const std::regex division(R"(clw_index_(quotient|remainder)\((\d+), )");
    for (std::smatch mark; std::regex_search(code, mark, division);) {
        size_t end = mark.position() + mark.length();
        for (int depth = 0; depth > 0 || code[end] != ')'; ++end) {
            depth += code[end] == '(' ? 1 : code[end] == ')' ? -1 : 0;
        }
        const auto start = static_cast<size_t>(mark.position() + mark.length());
        code = cat(mark.prefix().str(), "((", code.substr(start, end - start), ") ",
                   mark[1] == "quotient" ? "/ " : "% ", mark[2].str(), code.substr(end));
    }
    for (const std::string cast : {"(clw_index)", "(clw_uindex)", "clw_host_length"}) {
        for (size_t at = code.find(cast); at != std::string::npos; at = code.find(cast)) {
            code.erase(at, cast.size());
        }
    }
    for (size_t at = code.find('/'); at != std::string::npos; at = code.find('/', at + 2)) {
        code.insert(at, "/");
    }
    return static_cast<int64_t>(evaluate_constant(code).whole.value_or(-1));
}

Shape index_values(const Position& position) {
    Shape values;
    std::ranges::transform(position.coordinates, std::back_inserter(values), index_value);
    return values;
}

Shape unravel(int64_t flat, const Shape& shape) {
    Shape coordinates(shape.size());
    for (size_t axis = shape.size(); axis-- > 0; flat /= shape[axis]) {
        coordinates[axis] = flat % shape[axis];
    }
    return coordinates;
}

Position position_of(int64_t flat, const Shape& shape) {
    std::vector<std::string> coordinates;
    for (const int64_t coordinate : unravel(flat, shape)) {
        coordinates.push_back(cat(coordinate));
    }
    return Position::at(shape, coordinates);
}

constexpr int64_t shape_elements = 360;

Shape random_shape(std::mt19937& random) {
    Shape shape(1 + random() % 6, 1);
    for (const int factor : {2, 2, 2, 3, 3, 5}) {
        shape[random() % shape.size()] *= factor;
    }
    return shape;
}

} // namespace

TEST_CASE("a reshaped position is the same element in row-major order") {
    std::mt19937 random(2);
    for (int round = 0; round < 500; ++round) {
        const Shape from = random_shape(random);
        const Shape to = random_shape(random);
        const auto flat = static_cast<int64_t>(random() % shape_elements);
        CAPTURE(from, to, flat);
        const Position reshaped = position_of(flat, from).reshaped(to);
        REQUIRE(index_value(reshaped.flat) == flat);
        REQUIRE(index_values(reshaped) == unravel(flat, to));
    }
}

TEST_CASE("a broadcast position drops leading axes and stays at 0 on those of length 1") {
    std::mt19937 random(3);
    for (int round = 0; round < 500; ++round) {
        const Shape shape = random_shape(random);
        const auto flat = static_cast<int64_t>(random() % shape_elements);
        const Shape at = unravel(flat, shape);
        Shape from;
        Shape want;
        int64_t want_flat = 0;
        for (size_t axis = random() % (shape.size() + 1); axis < shape.size(); ++axis) {
            from.push_back(random() % 3 == 0 ? 1 : shape[axis]);
            want.push_back(at[axis] % from.back());
            want_flat = want_flat * from.back() + want.back();
        }
        CAPTURE(shape, from, flat);
        const Position source = position_of(flat, shape).broadcast_from(from);
        REQUIRE(index_values(source) == want);
        REQUIRE(index_value(source.flat) == want_flat);
    }
}
