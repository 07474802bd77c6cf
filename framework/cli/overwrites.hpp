// Refusing a `run` that would replace a file by mistake.
#pragma once

#include "cli/arguments.hpp"

namespace clweave {

/// The stage that replaces each file.
using OutputFiles = std::map<std::string, std::shared_ptr<const Origin>>;

/// Refuses a --report or --trace that cannot be written, so that a mistyped folder costs no run.
void check_records(const Arguments& arguments);

/// Refuses a --report or --trace that names a file of the job: an input, an output or its text.
OutputFiles output_files(const Graph& graph, const Arguments& arguments);

/// Refuses an --each in which the job for one match would replace a later match.
void check_each(const Arguments& arguments, const std::string& name,
                const std::vector<std::string>& matches);

} // namespace clweave
