#include "catch.hpp"

#include <clweave/clweave.hpp>

#include <future>
#include <numeric>

namespace {

using clweave::Layout;
using clweave::Pipeline;

const char* const sum_job = R"(stages:
  - {op: read, path: absent.npy, id: a}
  - {op: read, path: absent.npy, id: b}
  - {op: map, in: [a, b], expr: 2 * x + y, id: sum}
)";

std::vector<int32_t> ramp(size_t count, int32_t first) {
    std::vector<int32_t> values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

Layout layout_for(const std::vector<int32_t>& values) { return {CLW_INT32, {std::ssize(values)}}; }

bool is_sum(const int32_t* got, const std::vector<int32_t>& a, int32_t b) {
    return std::equal(a.begin(), a.end(), got,
                      [&](int32_t x, int32_t y) { return y == 2 * x + b; });
}

template <class Call> std::string refusal_of(int status, Call call) {
    try {
        call();
    } catch (const clweave::PipelineError& error) {
        CHECK(error.status() == status);
        return error.what();
    }
    return "nothing was thrown";
}

} // namespace

TEST_CASE("an embedded pipeline runs in place, and its results outlive it") {
    const auto original = ramp(100, 1);
    auto a = original;
    const int32_t b = 7;
    const Layout scalar{CLW_INT32};
    const Pipeline::ById<Pipeline::Input> inputs{{"a", {a.data(), layout_for(a)}},
                                                 {"b", {&b, scalar}}};
    const auto results = Pipeline::from_text(sum_job).run(inputs, {"sum", "a"});

    const auto pipeline = Pipeline::from_text(sum_job);
    CHECK(pipeline.prepare({{"a", layout_for(a)}, {"b", scalar}}, {"sum"}).at("sum") ==
          layout_for(a));
    pipeline.run_into(inputs, {{"sum", {a.data(), layout_for(a)}}});
    CHECK(is_sum(a.data(), original, b));
    CHECK(is_sum(static_cast<int32_t*>(results.at("sum").data.get()), original, b));
    CHECK(std::equal(original.begin(), original.end(),
                     static_cast<int32_t*>(results.at("a").data.get())));
}

TEST_CASE("threads that share a pipeline each get their own inputs' results") {
    // Under the cap the job is cut, and `b` stays on the device from one chunk to the next.
    const auto memory = GENERATE(as<std::string>(), "", "64KiB");
    const auto pipeline = Pipeline::from_text(sum_job, {.memory = memory});
    const auto count_wrong = [&](int32_t thread) {
        int wrong = 0;
        for (int32_t round = 0; round < 10; ++round) {
            const auto a = ramp(1 << 15, thread);
            const int32_t b = 100 * thread + round;
            std::vector<int32_t> sum(a.size());
            pipeline.run_into({{"a", {a.data(), layout_for(a)}}, {"b", {&b, {CLW_INT32}}}},
                              {{"sum", {sum.data(), layout_for(a)}}});
            wrong += is_sum(sum.data(), a, b) ? 0 : 1;
        }
        return wrong;
    };
    std::vector<std::future<int>> threads;
    for (int32_t thread = 0; thread < 4; ++thread) {
        threads.push_back(std::async(std::launch::async, count_wrong, thread));
    }
    for (auto& thread : threads) {
        CHECK(thread.get() == 0);
    }
}

TEST_CASE("a refused or interrupted run leaves the caller's memory as it was") {
    const auto pipeline = Pipeline::from_text(sum_job);
    const auto a = ramp(100, 1);
    auto sum = a;
    const auto attempt = [&](int status, const Pipeline::Input& input, const Layout& output) {
        return refusal_of(status, [&] {
            pipeline.run_into({{"a", input}, {"b", {a.data(), {CLW_INT32}}}},
                              {{"sum", {sum.data(), output}}}, [&] { return status == 130; });
        });
    };
    const Layout right = layout_for(a);
    CHECK(attempt(2, {a.data(), right}, {CLW_INT32, {99}})
              .starts_with("clweave: error: the output 'sum' is int32[100] and its memory is for "
                           "int32[99]"));
    CHECK_THAT(attempt(2, {a.data(), right}, {CLW_FLOAT32, {100}}), has_text("float32[100]"));
    CHECK_THAT(attempt(2, {nullptr, right}, right), has_text("null pointer"));
    CHECK_THAT(attempt(2, {a.data(), {99, {100}}}, right), has_text("dtype number 99"));
    CHECK_THAT(attempt(2, {a.data(), {CLW_INT32, {-1}}}, right), has_text("negative"));
    CHECK_THAT(attempt(130, {a.data(), right}, right), has_text("interrupted"));
    CHECK(sum == a);
}

TEST_CASE("options measure each request's inputs, and no other source is opened") {
    const auto pipeline = Pipeline::from_text(R"(define:
  count: {params: {to: n}, stages: [{op: generate, shape: $to, expr: i}]}
stages:
  - {op: read, path: absent.npy, rate: 8, id: a}
  - {op: frame, size: rate / 4, hop: n // 4, id: frames}
  - {op: count, id: counted}
  - op: repeat
    id: loop
    in: {u: frames}
    times: n0
    stages:
      - {op: read, path: absent.npy}
      - {op: slice, stop: n - 1}
      - {op: slice, in: u, stop: n - 1, id: part}
    next: {u: u}
    collect: part
  - {op: read, path: absent.npy}
  - {op: slice, stop: n / 2, id: unneeded}
)");
    using Lengths = std::vector<int64_t>;
    const auto shape = [&](const char* input, const Lengths& lengths, const char* output) {
        return pipeline.prepare({{input, {CLW_FLOAT32, lengths}}}, {output}).at(output).shape;
    };
    CHECK(shape("a", {4}, "frames") == Lengths{3, 2});
    CHECK(shape("a", {40}, "frames") == Lengths{4, 2});
    CHECK(shape("a", {40}, "counted") == Lengths{2});
    CHECK(shape("frames", {5, 7}, "counted") == Lengths{7});
    CHECK(shape("frames", {5, 7}, "loop.part") == Lengths{5, 5, 6});
    CHECK(refusal_of(CLW_INVALID, [&] { shape("a", {4}, "unneeded"); }).find("absent.npy") !=
          std::string::npos);
}
