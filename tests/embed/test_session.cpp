#include "catch.hpp"

#include <clweave/session.hpp>

namespace {

using Integers = std::vector<int32_t>;

Integers integers_of(const clweave::Array& array) {
    Integers values(array.layout().shape.at(0));
    array.read(values.data());
    return values;
}

const char* const running_sum = R"(stages:
  - {op: read, path: absent.npy, id: x}
  - {op: cumsum}
  - {op: cast, dtype: int32, id: sums}
)";

} // namespace

TEST_CASE("a session's arrays are typed at once, and feed a pipeline on the device") {
    const clweave::Session session;
    Integers values{1, 2, 3};
    const auto x = session.copy_in({values.data(), {CLW_INT32, {3}}});
    values.assign(3, 0);
    const auto squares = session({"map", {x, x}, {{"expr", "x * y"}}});
    CHECK(squares.layout() == x.layout());
    CHECK_FALSE(squares.is_computed());
    CHECK_THROWS_AS(session({"map", {x}, {{"expr", "x +"}}}), clweave::PipelineError);
    CHECK_THROWS_AS(session({"map", {x}, {{"expr", "x\n- op: print"}}}), clweave::PipelineError);
    CHECK_THROWS_AS(session.copy_in({nullptr, {CLW_INT32, {3}}}), clweave::PipelineError);

    const auto pipeline = clweave::Pipeline::from_text(running_sum);
    const auto sums = pipeline.run_in(session, {{"x", squares}}, {"sums"}).at("sums");
    CHECK(session.counters().at("bytes_from_device") == 0);
    CHECK(integers_of(sums) == Integers{1, 5, 14});
}

TEST_CASE("a stream keeps its state between blocks, and outlives its pipeline") {
    const auto live = clweave::Pipeline::from_text(running_sum)
                          .stream({{"x", {CLW_INT32, {CLW_UNKNOWN}}}}, {"sums"});
    Integers sums;
    const auto keep = [&](const clweave::Pipeline::Result& result) {
        const auto* data = static_cast<const int32_t*>(result.data.get());
        sums.insert(sums.end(), data, data + result.layout.shape.at(0));
    };
    for (const Integers& block : {Integers{1, 2}, Integers{}, Integers{3, 4}}) {
        keep(live.feed({{"x", {block.data(), {CLW_INT32, {std::ssize(block)}}}}}).at("sums"));
    }
    keep(live.flush().at("sums"));
    CHECK(sums == Integers{1, 3, 6, 10});
    CHECK_THROWS_AS(live.flush(), clweave::PipelineError);
}
