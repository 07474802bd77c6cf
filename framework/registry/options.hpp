// Checking a stage's options against its operation's description.
#pragma once

#include "registry/hints.hpp"

namespace clweave {

/// Types of option that no plugin can declare. The loader reads them; `resolve_options` does not.
enum : int32_t {
    any_value = -1,    ///< a definition's parameter, which is checked where it is inserted
    stage_values = -2, ///< a list of stages
    id_values = -3     ///< ids, in a list or by name
};

/// Whether an option's text is arithmetic, into which a parameter goes in parentheses.
bool takes_arithmetic(const Option& option);

/// An option of texts whose default is a mapping also takes a mapping of texts.
bool takes_mapping(const Option& option);

/// An unknown name is an error with a suggestion.
const Option& find_option(const Description& operation, const std::string& name,
                          const Hints& hints = {});

/// Converts a map of texts, or of values, to the options' types, and fills in the defaults.
/// An error names the option that it concerns.
Value resolve_options(const Description& operation, const Value& given);

/// The same for one option.
Value resolve_option(const Option& option, const Value& given, const Hints& hints = {});

/// The error for a required option that a stage lacks.
Error missing_option(const Option& option);

/// "integer, at least 1"
std::string type_text(const Option& option);

/// "float32, float64", or "any"
std::string dtype_set_text(DtypeSet dtypes);

/// "in: [signal, taps]"
std::string ports_text(const std::vector<Port>& ports);

} // namespace clweave
