// Building the subgraph that a stage stands for.
#pragma once

#include <clweave/abi/expand.h>
#include <clweave/sdk/stage.hpp>

namespace clweave {

enum class Array : int32_t {};

class Subgraph {
  public:
    Subgraph(clw_subgraph& c, const Device& device) : c_(&c), device_(&device) {}

    [[nodiscard]] const Device& device() const { return *device_; }

    /// One of the inputs of the stage being expanded.
    static Array input(int32_t port = 0) { return Array{port}; }

    /// Adds a stage and returns its first output: add("frame", {x}, options({{"size", 8}})).
    Array add(const std::string& operation, const std::vector<Array>& inputs,
              const Value& options = {}, const std::vector<std::string>& names = {}) {
        Arena arena;
        int32_t output = 0;
        detail::check(c_->add_stage(
            c_, operation.c_str(), inputs.size(),
            arena.list(inputs, [](Array array) { return static_cast<int32_t>(array); }),
            names.size() == inputs.size() && !names.empty() ? arena.texts(names) : nullptr,
            arena.value(options), &output));
        return Array{output};
    }

    [[nodiscard]] ArrayType type(Array array) const {
        const clw_array* c = nullptr;
        detail::check(c_->get_type(c_, static_cast<int32_t>(array), &c));
        return from_c(*c);
    }

    /// Names the next output of the stage being expanded.
    void output(Array array) { detail::check(c_->add_output(c_, static_cast<int32_t>(array))); }

  private:
    clw_subgraph* c_;
    const Device* device_;
};

} // namespace clweave
