// The parameters of a pipeline or of a definition, and their insertion into options.
#pragma once

#include "core/yaml.hpp"

#include <clweave/sdk/value.hpp>

#include <functional>
#include <map>
#include <set>

namespace clweave {

class Parameters {
  public:
    /// What a parameter's value becomes on its way into arithmetic.
    using Binder = std::function<Value(const std::string& name, const Value& value)>;

    Parameters() = default;

    /// For one use of a definition. It shares the caller's limits, and none of its names.
    Parameters(Parameters& caller, Binder bind);

    /// The value may refer to other parameters. A later definition replaces an earlier one.
    void define(const std::string& name, YamlNode value);

    /// The same for a value that outlives this, and is not copied.
    void define_default(const std::string& name, const YamlNode& value);

    /// The value outlives this, and may refer to the caller's parameters.
    void define_argument(const std::string& name, const YamlNode& value);

    /// The value is taken as it stands, dollar signs included.
    void define_literal(const std::string& name, const std::string& text);

    /// `node` with each $name and ${name} replaced: in parentheses if `arithmetic`, else as text.
    /// $$ is a dollar sign. An error that is not the binder's has a column within the text, and no
    /// line.
    Value expand(const YamlNode& node, bool arithmetic);

    /// The expansion as one text, or if `may_be_list` as any number. `what` is for the message.
    std::vector<std::string> texts(const YamlNode& node, const char* what, bool may_be_list);

    [[nodiscard]] bool was_used(const std::string& name) const { return used_.contains(name); }

  private:
    struct Entry {
        const YamlNode* value = nullptr;
        bool is_argument = false;
    };

    Value lookup(const std::string& reference, bool arithmetic);
    Value expand_text(const std::string& text, bool arithmetic);
    void spend(int64_t nodes, size_t bytes);

    Parameters* caller_ = nullptr;
    Binder bind_;
    std::map<std::string, Entry> values_;
    std::vector<std::shared_ptr<const YamlNode>> owned_;
    std::set<std::string> used_;
    std::vector<std::string> resolving_;
    int64_t nodes_ = 0;
    int64_t bytes_ = 0;
};

} // namespace clweave
