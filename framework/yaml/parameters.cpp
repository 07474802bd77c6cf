#include "yaml/parameters.hpp"

#include <clweave/sdk/suggest.hpp>

#include <filesystem>

namespace clweave {
namespace {

constexpr size_t deepest_reference = 32;

struct Reference {
    std::string name;
    size_t end;
};

Reference reference_at(const std::string& text, size_t dollar) {
    const bool braced = text[dollar + 1] == '{';
    const size_t start = dollar + (braced ? 2 : 1);
    const size_t end = braced
                           ? text.find('}', start)
                           : std::min(text.find_first_not_of(name_characters, start), text.size());
    if (end == std::string::npos || end == start) {
        throw invalid("a parameter is written $name or ${name}; for a dollar sign, write $$");
    }
    return {text.substr(start, end - start), end + (braced ? 1 : 0)};
}

std::string path_part(const std::filesystem::path& path, const std::string& part) {
    if (part == "stem" || part == "name") {
        return part == "stem" ? path.stem() : path.filename();
    }
    if (part == "dir") {
        return path.has_parent_path() ? path.parent_path().string() : ".";
    }
    throw invalid("a path has no part '", part, "'", suggest(part, {"stem", "name", "dir"}));
}

bool parentheses_pair_up(std::string_view text) {
    int open = 0;
    for (size_t at = 0; at < text.size() && open >= 0; ++at) {
        open += (text[at] == '(' ? 1 : 0) - (text[at] == ')' ? 1 : 0);
    }
    return open == 0;
}

} // namespace

Parameters::Parameters(Parameters& caller, Binder bind)
    : caller_(&caller), bind_(std::move(bind)) {}

void Parameters::define(const std::string& name, YamlNode value) {
    values_[name] = {owned_.emplace_back(std::make_shared<YamlNode>(std::move(value))).get()};
}

void Parameters::define_default(const std::string& name, const YamlNode& value) {
    spend(1, 0);
    values_[name] = {&value};
}

void Parameters::define_argument(const std::string& name, const YamlNode& value) {
    values_[name] = {&value, true};
}

void Parameters::define_literal(const std::string& name, const std::string& text) {
    YamlNode node;
    for (const char c : text) {
        node.text.append(c == '$' ? 2 : 1, c);
    }
    define(name, node);
}

void Parameters::spend(int64_t nodes, size_t bytes) {
    if (caller_ != nullptr) {
        caller_->spend(nodes, bytes);
        return;
    }
    nodes_ += nodes;
    bytes_ += static_cast<int64_t>(bytes);
    if (nodes_ > most_yaml_nodes || bytes_ > most_yaml_text_bytes) {
        throw invalid("with its parameters inserted, the pipeline has more than ", most_yaml_nodes,
                      " nodes or 2 MiB of text; put large data in a file and read it");
    }
}

Value Parameters::expand(const YamlNode& node, bool arithmetic) {
    spend(1, node.text.size());
    if (node.kind == YamlNode::scalar) {
        return expand_text(node.text, arithmetic);
    }
    Value result;
    result.kind = node.kind == YamlNode::list ? CLW_VALUE_LIST : CLW_VALUE_MAP;
    for (const YamlNode& item : node.items) {
        result.items.push_back(expand(item, arithmetic));
    }
    for (const YamlNode& key : node.keys) {
        spend(1, key.text.size());
        result.keys.push_back(key.text);
    }
    return result;
}

std::vector<std::string> Parameters::texts(const YamlNode& node, const char* what,
                                           bool may_be_list) {
    const Value value = expand(node, false);
    std::vector<std::string> result;
    for (const Value& item : value.is_list() && may_be_list ? value.items : std::vector(1, value)) {
        if (!item.is_text()) {
            throw invalid(what, " must be plain text, not a list or a mapping");
        }
        result.push_back(item.text);
    }
    return result;
}

Value Parameters::expand_text(const std::string& text, bool arithmetic) {
    std::string result;
    size_t done = 0;
    for (size_t at = text.find('$'); at != std::string::npos; at = text.find('$', done)) {
        result.append(text, done, at - done);
        done = at + 2;
        if (text[at + 1] == '$') {
            result += '$';
            continue;
        }
        try {
            const auto [name, end] = reference_at(text, at);
            done = end;
            Value value = lookup(name, arithmetic);
            if (at == 0 && end == text.size()) {
                return value;
            }
            if (!value.is_text()) {
                throw invalid("$", name, " is a list or a mapping, so it must stand alone");
            }
            if (arithmetic && !parentheses_pair_up(value.text)) {
                throw invalid("$", name,
                              " goes in as one value, and its parentheses do not pair up");
            }
            spend(0, value.text.size());
            result += arithmetic ? cat('(', value.text, ')') : value.text;
        } catch (const Error& error) {
            if (error.place.line > 0) {
                throw;
            }
            throw error.at(Place{"", 0, static_cast<int>(at) + 1, static_cast<int>(done - at)});
        }
    }
    return result.append(text, done);
}

Value Parameters::lookup(const std::string& reference, bool arithmetic) {
    const std::string name = reference.substr(0, reference.find('.'));
    const auto found = values_.find(name);
    if (found == values_.end()) {
        std::vector<std::string> names;
        for (const auto& entry : values_) {
            names.push_back(entry.first);
        }
        const auto hint = suggest(name, names);
        const auto remedy = caller_ != nullptr
                                ? "; a definition sees only its own 'params', so add it there"
                                : cat("; add it to 'params', or pass --set ", name, "=VALUE");
        throw invalid("unknown parameter '", name, "'", hint.ends_with('?') ? hint : remedy);
    }
    if (std::ranges::count(resolving_, name) != 0 || resolving_.size() >= deepest_reference) {
        throw invalid("the parameter '", name, "' refers to itself, or through more than ",
                      deepest_reference, " others; give it a plain value");
    }
    used_.insert(name);
    resolving_.push_back(name);
    const auto& [node, is_argument] = found->second;
    const bool computed = arithmetic && name == reference;
    Value value = (is_argument ? *caller_ : *this).expand(*node, computed);
    if (computed && bind_) {
        value = bind_(name, value);
    }
    resolving_.pop_back();
    return name == reference ? value
                             : Value(path_part(value.text, reference.substr(name.size() + 1)));
}

} // namespace clweave
