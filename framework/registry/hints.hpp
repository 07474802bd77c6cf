// What to say about a well-known name of another library, where a name that merely looks like it
// would be another computation. Plugins bring these as hints/*.yaml; see docs/plugins.md.
#pragma once

#include <clweave/sdk/description.hpp>

namespace clweave {

/// Each query gives the end of a message about an unknown name, or nothing if no file lists the
/// name. The files are read only then.
class Hints {
  public:
    void add_plugin_folder(const std::string& folder) { folders_.push_back(folder + "/hints"); }

    [[nodiscard]] std::optional<std::string> for_operation(const std::string& name) const;
    [[nodiscard]] std::optional<std::string> for_option(const Description& operation,
                                                        const std::string& name) const;
    [[nodiscard]] std::optional<std::string> for_choice(const Option& option,
                                                        const std::string& word) const;

  private:
    /// Every text that a section has for `name`, with `name` in place of NAME. One is empty if
    /// the name is listed as lacking.
    [[nodiscard]] std::vector<std::string> texts(std::string_view section, const std::string& name,
                                                 const std::string& owner = "") const;

    std::vector<std::string> folders_;
};

} // namespace clweave
