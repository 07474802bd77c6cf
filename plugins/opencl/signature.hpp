// Reading the declarations of kernels, so that `check` can refuse arrays that one would misread.
// Macros are not expanded: what they hide is left to the compiler.
#pragma once

#include <clweave/sdk.hpp>

namespace clweave::opencl {

bool is_name(std::string_view text);

/// The text with spaces in place of its comments, so that everything keeps its line and column.
std::string without_comments(std::string text);

/// Words, quoted texts and single marks.
std::vector<std::string> tokens(std::string_view text);

struct Parameter {
    std::string name;
    std::string scalar; ///< "float" for a float4; "" where the type is not one of OpenCL's own
    bool is_pointer = false;
    bool is_local = false;
};

struct Signature {
    std::string name;
    std::vector<Parameter> parameters;
    bool certain = true; ///< false where a macro or an #if may change the list
};

std::vector<Signature> find_kernels(const std::string& code);

/// Refuses a parameter that would misread `array`, which `role` names in the message.
void check_parameter(const Parameter& parameter, const ArrayType& array, const std::string& role);

} // namespace clweave::opencl
