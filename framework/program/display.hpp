// A program as people read it.
#pragma once

#include "graph/listing.hpp"
#include "program/program.hpp"

namespace clweave {

class ProgramDisplay {
  public:
    /// Plans a usual chunk of each Map, and a block of each segment of a stream. The program and
    /// the device must outlive this.
    ProgramDisplay(const Program& program, const Device& device, const PlanOptions& options = {});

    /// Each step; for a Map, its kernels' methods and why their results go through memory.
    [[nodiscard]] std::string steps_text() const;

    /// The count of chunks and the peak of memory.
    [[nodiscard]] std::string summary(size_t devices) const;

    /// For Graphviz: a cluster for each fused group of the job, as it would run uncut.
    [[nodiscard]] std::string dot_text() const;

    std::vector<Plan> plans; ///< as in Program::maps, or else in a Stream step's segments
    bool has_phases = false; ///< false for a job that is one uncut Map

  private:
    [[nodiscard]] std::string steps_text(const Program& program, size_t& maps) const;

    const Program& program_;
    const Device& device_;
};

} // namespace clweave
