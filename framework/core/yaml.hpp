// Strict YAML: a tree of texts that knows where each one stands.
#pragma once

#include <clweave/sdk/error.hpp>

#include <memory>
#include <span>
#include <vector>

namespace clweave {

inline constexpr size_t largest_pipeline_bytes = 1 << 20;
inline constexpr int deepest_yaml = 32;
/// Counted with every alias expanded.
inline constexpr int64_t most_yaml_nodes = 200'000;
inline constexpr int64_t most_yaml_text_bytes = 2 << 20;

struct YamlNode {
    enum Kind { scalar, list, map };

    Kind kind = scalar;
    std::string text;
    std::vector<YamlNode> items;
    std::vector<YamlNode> keys; ///< of a map, one for each item
    size_t offset = 0;          ///< in the file

    [[nodiscard]] const YamlNode* find(std::string_view key) const;

    /// The items of a list, or else this node alone.
    [[nodiscard]] std::span<const YamlNode> as_list() const {
        return kind == list ? std::span(items) : std::span(this, 1);
    }
};

class YamlFile {
  public:
    /// Merges `<<` keys, and refuses duplicate keys, keys with no value, tags, a second document,
    /// an unclosed quote, and anything past the limits above.
    YamlFile(std::string name, std::string text);

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const YamlNode& root() const { return root_; }
    /// A place far along a very long line has no excerpt.
    [[nodiscard]] Place place(const YamlNode& node) const;
    [[nodiscard]] Place place(size_t offset, size_t length = 1) const;

    template <class... Parts>
    [[nodiscard]] Error error(const YamlNode& at, const Parts&... parts) const {
        return invalid(parts...).at(place(at));
    }

    /// Refuses a mapping that has any other key.
    void check_keys(const YamlNode& map, const std::vector<std::string>& known) const;

  private:
    void parse();

    std::string name_;
    std::string text_;
    std::vector<size_t> line_starts_;
    YamlNode root_;
};

/// Whether `text` is letters, digits and underscores, and starts with no digit.
bool is_identifier(std::string_view text);

inline constexpr std::string_view name_characters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

} // namespace clweave
