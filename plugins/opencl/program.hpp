// The text of a `kernel` stage.
#pragma once

#include <clweave/sdk.hpp>

namespace clweave::opencl {

/// "source" or "file", whichever the stage has.
const char* code_option(const Stage& stage);

/// The user's code with its included files in place, and #line marks for the compiler's messages.
std::string user_code(const Stage& stage);

/// The stage's `defines`, and the macros for its arrays that they or `code` mention.
std::string macros(const Stage& stage, const ArrayType& output, const std::string& code);

} // namespace clweave::opencl
