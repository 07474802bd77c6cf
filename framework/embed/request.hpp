// What a caller gives and wants, and the graph that follows from it.
#pragma once

#include "yaml/loader.hpp"

#include <clweave/clweave.hpp>

namespace clweave {

struct Request {
    Pipeline::ById<Layout> inputs;
    std::set<std::string> outputs;

    bool operator==(const Request&) const = default;
};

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

inline Layout layout_of(const ArrayType& type) {
    return {static_cast<clw_dtype>(type.dtype), type.shape};
}

} // namespace clweave
