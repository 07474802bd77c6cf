// Reading the keys of one written stage.
#pragma once

#include "yaml/id_scope.hpp"

namespace clweave {

class StageText {
  public:
    /// Reads the next stage of the scope, as far as the name of its operation.
    explicit StageText(IdScope& around);

    /// Located at `at`, with the stage's name.
    template <class... Parts>
    [[nodiscard]] Error error(const YamlNode& at, const Parts&... parts) const {
        return origin->locate_at(invalid(parts...), scope.file.yaml.place(at));
    }

    /// With parameters inserted; `what` is for the message if it is no text.
    [[nodiscard]] std::string text(const YamlNode& node, const char* what) const;

    /// The option's value, with parameters inserted. It is also kept in `written`.
    Value expand(const Option& option, const YamlNode& value, bool arithmetic);

    /// Refuses an unknown key, and the lack of a required one.
    void check_options(const Description& operation, const Hints& hints) const;

    /// The array that an id names in `within`.
    [[nodiscard]] ArrayId array(const YamlNode& id, const IdScope& within) const;

    /// A node with the stage's origin, and the inputs of `in` or else the previous result.
    [[nodiscard]] Node connect(const Description& operation, bool takes_names) const;

    /// Makes the result the next stage's input, and gives it and the ports the stage's id.
    void name(std::optional<ArrayId> result, const Results& ports);

    IdScope& scope;
    const YamlNode& yaml;
    const std::shared_ptr<Origin> origin = std::make_shared<Origin>();
    Value written; ///< the options read so far, for pointing into their text

  private:
    [[nodiscard]] std::vector<std::string> texts(const YamlNode& node, const char* what,
                                                 bool may_be_list) const;
    [[nodiscard]] ArrayId find(const YamlNode& at, const std::string& id,
                               const IdScope& within) const;
};

} // namespace clweave
