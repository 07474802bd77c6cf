#include "core/yaml.hpp"

#include "core/yaml_hints.hpp"

#include <clweave/sdk/suggest.hpp>

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <sstream>

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

namespace clweave {
namespace {

// Every option keeps its line, so whole lines would make a one-line file quadratic.
constexpr size_t longest_excerpt = 2000;

// Tells UTF-8 from Windows' code pages, in which an accented letter is one byte.
bool has_whole_characters(std::string_view text) {
    int awaited = 0;
    for (const char c : text) {
        const int ones = std::countl_one(static_cast<uint8_t>(c));
        if ((ones == 1) != (awaited > 0) || ones > 4) {
            return false;
        }
        awaited = ones == 1 ? awaited - 1 : std::max(ones - 1, 0);
    }
    return awaited == 0;
}

// Builds the tree from the parser's events, since yaml-cpp's own tree has lost what we check.
class TreeBuilder : public YAML::EventHandler {
  public:
    explicit TreeBuilder(const YamlFile& file) : file_(file) {}

    std::optional<YamlNode> root;
    size_t last_offset = 0; ///< of the latest node

    [[nodiscard]] size_t innermost_offset() const {
        return open_.empty() ? 0 : open_.back().node.offset;
    }

    void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
    void OnDocumentEnd() override {}

    void OnNull(const YAML::Mark& mark, YAML::anchor_t /*anchor*/) override {
        if (open_.empty()) {
            return;
        }
        const YamlNode& parent = open_.back().node;
        if (parent.keys.size() <= parent.items.size()) {
            throw error(mark.pos, "a value is missing here; write one, or quote the text");
        }
        const YamlNode& key = parent.keys.back();
        throw invalid("'", key.text, "' has no value; ", missing_value_hint(parent))
            .at(file_.place(key));
    }

    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        const auto found = anchors_.find(anchor);
        if (found == anchors_.end()) {
            throw error(mark.pos, "this alias refers to a node that contains it; remove the cycle");
        }
        count(mark, found->second, static_cast<int>(open_.size()));
        add(found->second, YAML::NullAnchor);
    }

    void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  const std::string& value) override {
        add(start(YamlNode::scalar, mark, tag, value), anchor);
    }

    void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value /*style*/) override {
        open_.push_back({start(YamlNode::list, mark, tag, ""), anchor, {}});
    }

    void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value /*style*/) override {
        open_.push_back({start(YamlNode::map, mark, tag, ""), anchor, {}});
    }

    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

  private:
    struct Open {
        YamlNode node;
        YAML::anchor_t anchor;
        std::map<std::string, size_t> key_offsets;
    };

    template <class... Parts>
    [[nodiscard]] Error error(size_t offset, const Parts&... parts) const {
        return invalid(parts...).at(file_.place(offset));
    }

    void count(const YAML::Mark& mark, const YamlNode& node, int depth) {
        bytes_ += std::ssize(node.text);
        if (++nodes_ > most_yaml_nodes || bytes_ > most_yaml_text_bytes) {
            throw error(mark.pos, "with its aliases expanded, the pipeline has more than ",
                        most_yaml_nodes,
                        " nodes or 2 MiB of text; put large data in a file and read it");
        }
        if (depth >= deepest_yaml) {
            throw error(mark.pos, "the pipeline is nested more than ", deepest_yaml,
                        " deep; flatten it");
        }
        for (const auto* children : {&node.keys, &node.items}) {
            for (const YamlNode& child : *children) {
                count(mark, child, depth + 1);
            }
        }
    }

    YamlNode start(YamlNode::Kind kind, const YAML::Mark& mark, const std::string& tag,
                   const std::string& text) {
        if (root) {
            throw error(mark.pos,
                        "a second YAML document starts here; keep one pipeline to a file");
        }
        if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
            throw error(mark.pos, "the tag '", tag,
                        "' has no meaning here; remove it, or quote the text");
        }
        if (!has_whole_characters(text)) {
            throw error(mark.pos, "this text is not UTF-8; save the pipeline as UTF-8");
        }
        YamlNode node{kind, text, {}, {}, static_cast<size_t>(mark.pos)};
        last_offset = node.offset;
        count(mark, node, static_cast<int>(open_.size()));
        return node;
    }

    void add(YamlNode node, YAML::anchor_t anchor) {
        if (anchor != YAML::NullAnchor) {
            anchors_[anchor] = node;
        }
        if (open_.empty()) {
            root = std::move(node);
            return;
        }
        Open& parent = open_.back();
        if (parent.node.kind == YamlNode::list ||
            parent.node.keys.size() > parent.node.items.size()) {
            parent.node.items.push_back(std::move(node));
            return;
        }
        if (node.kind != YamlNode::scalar) {
            throw error(node.offset, "a key must be plain text; quote a value that has braces");
        }
        if (const auto [first, fresh] = parent.key_offsets.emplace(node.text, node.offset);
            !fresh) {
            throw invalid("the key '", node.text, "' is given twice, first on line ",
                          file_.place(first->second).line, "; remove one")
                .at(file_.place(node));
        }
        parent.node.keys.push_back(std::move(node));
    }

    // A map's own keys win, then those of the earlier merged maps.
    void merge(Open& into) const {
        YamlNode& map = into.node;
        const auto at = std::ranges::find(map.keys, "<<", &YamlNode::text) - map.keys.begin();
        const YamlNode merged = std::move(map.items[at]);
        map.keys.erase(map.keys.begin() + at);
        map.items.erase(map.items.begin() + at);
        for (const YamlNode& base :
             merged.kind == YamlNode::list ? merged.items : std::vector{merged}) {
            if (base.kind != YamlNode::map) {
                throw error(base.offset, "'<<' merges mappings only; give it an alias of one");
            }
            for (size_t k = 0; k < base.keys.size(); ++k) {
                if (into.key_offsets.emplace(base.keys[k].text, 0).second) {
                    map.keys.push_back(base.keys[k]);
                    map.items.push_back(base.items[k]);
                }
            }
        }
    }

    void close() {
        Open done = std::move(open_.back());
        open_.pop_back();
        if (done.key_offsets.contains("<<")) {
            merge(done);
        }
        add(std::move(done.node), done.anchor);
    }

    const YamlFile& file_;
    std::vector<Open> open_;
    std::map<YAML::anchor_t, YamlNode> anchors_;
    int64_t nodes_ = 0;
    int64_t bytes_ = 0;
};

void build(const std::string& text, TreeBuilder& builder) {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    // The parser reports empty documents for ever at a stray comma, so their number is limited.
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
        if (documents > 16) {
            throw YAML::ParserException(YAML::Mark(),
                                        "a stray comma or bracket, or empty documents");
        }
    }
}

} // namespace

const YamlNode* YamlNode::find(std::string_view key) const {
    const auto at = std::ranges::find(keys, key, &YamlNode::text);
    return at == keys.end() ? nullptr : &items[at - keys.begin()];
}

bool is_identifier(std::string_view text) {
    return !text.empty() && text[0] > '9' &&
           text.find_first_not_of(name_characters) == std::string_view::npos;
}

YamlFile::YamlFile(std::string name, std::string text)
    : name_(std::move(name)), text_(std::move(text)) {
    if (text_.size() > largest_pipeline_bytes) {
        throw invalid("the pipeline is larger than 1 MiB; put large data in a file and read it")
            .at(Place{name_, 1, 1});
    }
    if (text_.find('\0') != std::string::npos) {
        throw invalid("the file is not UTF-8 text; a pipeline is YAML, saved as UTF-8")
            .at(Place{name_, 1, 1});
    }
    if (text_.starts_with("\xEF\xBB\xBF")) {
        text_.erase(0, 3);
    }
    line_starts_.push_back(0);
    for (size_t at = 0; at < text_.size(); ++at) {
        // yaml-cpp 0.7 does not know the lone carriage return as a line's end.
        if (text_[at] == '\r' && text_[at + 1] != '\n') {
            text_[at] = '\n';
        }
        if (text_[at] == '\n' && at + 1 < text_.size()) {
            line_starts_.push_back(at + 1);
        }
    }
    try {
        parse();
    } catch (const Error& error) {
        // Text copied from a web page often has these, and they look like any other space.
        const size_t at = text_.find("\xC2\xA0");
        if (at == std::string::npos) {
            throw;
        }
        throw invalid(error.what(), "; line ", place(at).line,
                      " has a no-break space, which YAML takes for a letter")
            .at(error.place);
    }
}

void YamlFile::parse() {
    TreeBuilder builder(*this);
    try {
        // yaml-cpp takes the end of the file for a closing quote, but not the end of a document.
        build(text_ + "\n...\n", builder);
    } catch (const YAML::Exception& error) {
        const auto stop = static_cast<size_t>(std::max(error.mark.pos, 0));
        if (const auto quote = unclosed_quote(text_, builder.last_offset, stop)) {
            throw invalid("this quote is never closed; add the closing quote").at(place(*quote));
        }
        const Place where = place(stop);
        const Place bracket = place(builder.innermost_offset());
        if ((error.msg == YAML::ErrorMsg::END_OF_MAP_FLOW ||
             error.msg == YAML::ErrorMsg::END_OF_SEQ_FLOW) &&
            bracket.line < where.line && where.excerpt.find("${") == std::string::npos) {
            throw invalid("this bracket is still open on line ", where.line,
                          "; close it, or add the comma that is missing")
                .at(bracket);
        }
        throw invalid("this is not valid YAML: ", error.msg, syntax_hint(error.msg, where.excerpt))
            .at(where);
    }
    if (!builder.root) {
        throw invalid("the file is empty; a pipeline needs 'stages'").at(place(0));
    }
    root_ = std::move(*builder.root);
}

void YamlFile::check_keys(const YamlNode& map, const std::vector<std::string>& known) const {
    for (const YamlNode& key : map.keys) {
        if (std::ranges::count(known, key.text) == 0) {
            throw error(key, "unknown key '", key.text, "'", suggest(key.text, known));
        }
    }
}

Place YamlFile::place(const YamlNode& node) const {
    const bool quoted =
        node.offset < text_.size() && (text_[node.offset] == '"' || text_[node.offset] == '\'');
    return place(node.offset, node.text.size() + (quoted ? 2 : 0));
}

Place YamlFile::place(size_t offset, size_t length) const {
    const auto line = std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin();
    const size_t start = line_starts_[line - 1];
    const size_t next = line < std::ssize(line_starts_) ? line_starts_[line] : text_.size();
    auto whole = std::string_view(text_).substr(start, next - start);
    whole = whole.substr(0, whole.find_last_not_of("\r\n") + 1);
    const size_t column = std::min(offset - start, whole.size());
    return {name_, static_cast<int>(line), static_cast<int>(column + 1), static_cast<int>(length),
            std::string(whole.substr(0, column < longest_excerpt ? longest_excerpt : 0))};
}

} // namespace clweave
