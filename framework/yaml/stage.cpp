#include "yaml/stage.hpp"

#include "registry/options.hpp"

namespace clweave {

StageText::StageText(IdScope& around)
    : scope(around), yaml(around.stages.items[around.stages_done]) {
    const YamlFile& file = scope.file.yaml;
    origin->number = static_cast<int>(scope.stages_done) + 1;
    origin->parent = scope.owner;
    const auto untitled = [&](const Error& failed, const YamlNode& at) {
        return failed.at(inside(scope.owner.get(), file.place(at)));
    };
    const YamlNode* op = yaml.find("op");
    if (op == nullptr) {
        throw untitled(invalid("stage ", number_text(origin->full_number()),
                               " has no 'op'; write a stage as {op: NAME, option: value}"),
                       yaml);
    }
    try {
        origin->operation = scope.parameters.texts(*op, "'op'", false)[0];
    } catch (const Error& failed) {
        throw untitled(failed, *op);
    }
    origin->place = file.place(*op);
    for (size_t k = 0; k < yaml.keys.size(); ++k) {
        origin->options[yaml.keys[k].text] = file.place(yaml.items[k]);
    }
}

std::vector<std::string> StageText::texts(const YamlNode& node, const char* what,
                                          bool may_be_list) const {
    try {
        return scope.parameters.texts(node, what, may_be_list);
    } catch (const Error& failed) {
        throw error(node, failed.what());
    }
}

std::string StageText::text(const YamlNode& node, const char* what) const {
    return texts(node, what, false)[0];
}

Value StageText::expand(const Option& option, const YamlNode& value, bool arithmetic) {
    written.set(option.name, value.text);
    try {
        Value expanded = scope.parameters.expand(value, arithmetic);
        written.set(option.name, expanded);
        return expanded;
    } catch (const Error& failed) {
        throw failed.at(option.name);
    }
}

void StageText::check_options(const Description& operation, const Hints& hints) const {
    for (const YamlNode& key : yaml.keys) {
        try {
            if (key.text != "op" && key.text != "id" && key.text != "in") {
                find_option(operation, key.text, hints);
            }
        } catch (const Error& failed) {
            throw error(key, failed.what());
        }
    }
    for (const Option& declared : operation.options) {
        if (declared.required && yaml.find(declared.name) == nullptr) {
            throw missing_option(declared);
        }
    }
}

ArrayId StageText::find(const YamlNode& at, const std::string& id, const IdScope& within) const {
    try {
        return within.find(id);
    } catch (const Error& failed) {
        throw error(at, failed.what());
    }
}

ArrayId StageText::array(const YamlNode& id, const IdScope& within) const {
    return find(id, text(id, "an id"), within);
}

Node StageText::connect(const Description& operation, bool takes_names) const {
    Node node;
    node.origin = origin;
    const YamlNode* in = yaml.find("in");
    if (in == nullptr) {
        if (!operation.inputs.empty() && scope.previous) {
            node.inputs.push_back(*scope.previous);
        } else if (!operation.inputs.empty() && operation.inputs[0].presence != CLW_PORT_OPTIONAL) {
            throw invalid("has no stage before it to take an input from; start with a source "
                          "such as read");
        }
        return node;
    }
    if (in->kind == YamlNode::map && !takes_names) {
        throw invalid("its inputs have no names; write 'in' as a list of ids").at("in");
    }
    for (const YamlNode& key : in->keys) {
        if (!is_identifier(key.text)) {
            throw error(key, "'", key.text,
                        "' cannot name an input; use letters, digits and underscores");
        }
        node.input_names.push_back(key.text);
    }
    const bool alone = in->kind == YamlNode::scalar;
    for (const YamlNode& reference : alone ? in->as_list() : in->items) {
        for (const auto& id : texts(reference, "an input", alone)) {
            node.inputs.push_back(find(reference, id, scope));
        }
    }
    return node;
}

void StageText::name(std::optional<ArrayId> result, const Results& ports) {
    if (!result) {
        return;
    }
    scope.previous = result;
    if (const YamlNode* id = yaml.find("id")) {
        origin->id = text(*id, "'id'");
        scope.name(*origin, *result, ports);
    }
}

} // namespace clweave
