// What a caller gives and wants, and the graph that follows from it.
#pragma once

#include "yaml/loader.hpp"

#include <clweave/clweave.hpp>

namespace clweave {

struct Request {
    /// One that has no units gets the `rate` of the source that it replaces.
    Pipeline::ById<ArrayType> inputs;
    std::set<std::string> outputs;

    /// Equal for equal requests.
    [[nodiscard]] std::string key() const;
};

/// Adds to a key all that tells one type from another.
void append_type(std::string& key, const ArrayType& type);

/// With a stream's axis, or else the last, in seconds.
ArrayType sampled(ArrayType type, double rate, double centre);

struct RequestGraph {
    /// Typed, with the inputs given, the outputs wanted, and only the stages that then matter.
    Graph graph;
    /// The sources that it reads, or that its options measure, for `source_stamp`.
    Graph sources;
};

RequestGraph graph_for(const UntypedPipeline& untyped, const Request& request);

/// Differs once a source's file has changed; empty where there is no source.
std::string source_stamp(const Graph& sources);

/// `what` is "input" or "output", for the message if the layout is not one that clweave has.
ArrayType type_of(const Layout& layout, const char* what, const std::string& id);

/// Whether `type` is `pattern` with some length in place of an unknown one.
inline bool agrees_with(const ArrayType& type, const ArrayType& pattern) {
    const auto agree = [](int64_t own, int64_t other) { return own == other || other == unknown; };
    return type.dtype == pattern.dtype && std::ranges::equal(type.shape, pattern.shape, agree);
}

inline Layout layout_of(const ArrayType& type) {
    return {static_cast<clw_dtype>(type.dtype), type.shape};
}

} // namespace clweave
