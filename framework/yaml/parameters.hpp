// A pipeline's parameters, and their insertion into options.
#pragma once

#include "yaml/yaml.hpp"

#include <clweave/sdk/value.hpp>

#include <map>
#include <set>

namespace clweave {

class Parameters {
  public:
    /// The value may refer to other parameters. A later definition replaces an earlier one.
    void define(const std::string& name, YamlNode value);

    /// The value is taken as it stands, dollar signs included.
    void define_literal(const std::string& name, const std::string& text);

    /// `node` with each $name and ${name} replaced: in parentheses if `arithmetic`, else as text.
    /// $$ is a dollar sign. An error's place has a column within the text, and no line.
    Value expand(const YamlNode& node, bool arithmetic);

    [[nodiscard]] bool was_used(const std::string& name) const { return used_.contains(name); }

  private:
    Value lookup(const std::string& reference, bool arithmetic);
    Value expand_text(const std::string& text, bool arithmetic);
    void spend(int64_t nodes, size_t bytes);

    std::map<std::string, YamlNode> values_;
    std::set<std::string> used_;
    std::vector<std::string> resolving_;
    int64_t nodes_ = 0;
    int64_t bytes_ = 0;
};

/// Whether `text` is letters, digits and underscores, and starts with no digit.
bool is_identifier(std::string_view text);

} // namespace clweave
