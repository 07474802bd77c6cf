#include "yaml/loader.hpp"

#include "core/system.hpp"
#include "graph/output_files.hpp"
#include "registry/options.hpp"
#include "yaml/parameters.hpp"

#include <clweave/sdk/suggest.hpp>

#include <cerrno>

namespace clweave {
namespace {

constexpr int pipeline_version = 1;

class Loader {
  public:
    Loader(const std::string& name, std::string text, bool infers)
        : file_(name, std::move(text)), root_(file_.root()), infers_(infers) {
        const size_t slash = name.rfind('/');
        parameters_.define_literal(
            "pipeline_dir",
            slash == std::string::npos ? "." : name.substr(0, std::max<size_t>(slash, 1)));
    }

    Graph load(Registry registry, const std::vector<Setting>& settings) {
        check_top_level();
        define_parameters(settings);
        load_plugins(registry);
        graph_.registry = std::make_shared<Registry>(std::move(registry));
        for (const YamlNode& stage : stages().items) {
            add_stage(stage);
        }
        check_settings_were_used(settings);
        check_output_files(graph_);
        return std::move(graph_);
    }

  private:
    template <class... Parts>
    [[nodiscard]] Error error(const YamlNode& at, const Parts&... parts) const {
        return invalid(parts...).at(file_.place(at));
    }

    void check_top_level() const {
        if (root_.kind != YamlNode::map) {
            throw error(root_, "a pipeline is a mapping; put its list of stages under 'stages:'");
        }
        // A later version may have keys that this one lacks, so the version comes first.
        if (const YamlNode* version = root_.find("version")) {
            if (version->text != cat(pipeline_version) &&
                version->text != cat(pipeline_version, ".0")) {
                throw error(*version, "the pipeline has version '", version->text,
                            "' and this clweave reads version ", pipeline_version,
                            "; correct the number, or update clweave");
            }
        }
        const std::vector<std::string> known{"version", "name",         "description",
                                             "params",  "plugin_paths", "stages"};
        for (const YamlNode& key : root_.keys) {
            if (std::ranges::count(known, key.text) == 0) {
                throw error(key, "unknown key '", key.text, "'", suggest(key.text, known));
            }
        }
    }

    [[nodiscard]] const YamlNode& stages() const {
        const YamlNode* list = root_.find("stages");
        if (list == nullptr || list->kind != YamlNode::list || list->items.empty()) {
            throw error(
                list != nullptr ? *list : root_,
                "a pipeline needs 'stages', a list with items like - {op: read, path: in.npy}");
        }
        if (list->items.size() > most_stages) {
            throw error(list->items[most_stages], "the pipeline has more than ", most_stages,
                        " stages; split it");
        }
        return *list;
    }

    void define_parameters(const std::vector<Setting>& settings) {
        if (const YamlNode* params = root_.find("params")) {
            if (params->kind != YamlNode::map) {
                throw error(*params, "'params' is a mapping, such as {size: 1024}");
            }
            for (size_t k = 0; k < params->keys.size(); ++k) {
                if (!is_identifier(params->keys[k].text)) {
                    throw error(params->keys[k], "'", params->keys[k].text,
                                "' cannot name a parameter; use letters, digits and underscores");
                }
                parameters_.define(params->keys[k].text, params->items[k]);
            }
        }
        for (const auto& [name, value, literal] : settings) {
            if (literal) {
                parameters_.define_literal(name, value);
            } else if (value.starts_with('[') && value.ends_with(']')) {
                parameters_.define(name, YamlFile("--set " + name, value).root());
            } else {
                parameters_.define(name, {YamlNode::scalar, value});
            }
        }
    }

    void check_settings_were_used(const std::vector<Setting>& settings) const {
        std::vector<std::string> declared;
        if (const YamlNode* params = root_.find("params")) {
            std::ranges::transform(params->keys, std::back_inserter(declared), &YamlNode::text);
        }
        for (const Setting& setting : settings) {
            if (!parameters_.was_used(setting.name) &&
                std::ranges::count(declared, setting.name) == 0) {
                const auto key = std::ranges::find(root_.keys, "params", &YamlNode::text);
                throw error(key != root_.keys.end() ? *key : root_,
                            "the pipeline has no parameter '", setting.name, "'",
                            suggest(setting.name, declared));
            }
        }
    }

    // One text, or if `may_be_list` any number of them.
    std::vector<std::string> texts(const YamlNode& node, const char* what, const Origin* stage,
                                   bool may_be_list) {
        const auto title = stage != nullptr ? stage->title() + ": " : "";
        Value value;
        try {
            value = parameters_.expand(node, false);
        } catch (const Error& failed) {
            throw error(node, title, failed.what());
        }
        std::vector<std::string> result;
        for (const Value& item :
             may_be_list&& value.is_list() ? value.items : std::vector(1, value)) {
            if (!item.is_text()) {
                throw error(node, title, what, " must be plain text, not a list or a mapping");
            }
            result.push_back(item.text);
        }
        return result;
    }

    std::string text(const YamlNode& node, const char* what, const Origin* stage = nullptr) {
        return texts(node, what, stage, false)[0];
    }

    void load_plugins(Registry& registry) {
        if (const YamlNode* paths = root_.find("plugin_paths")) {
            for (const YamlNode& path :
                 paths->kind == YamlNode::list ? paths->items : std::vector{*paths}) {
                registry.load_folder(text(path, "a plugin folder"));
            }
        }
    }

    void add_stage(const YamlNode& stage) {
        const auto origin = std::make_shared<Origin>();
        origin->number = static_cast<int>(graph_.nodes.size()) + 1;
        const YamlNode* op = stage.find("op");
        if (op == nullptr) {
            throw error(stage, "stage ", origin->number,
                        " has no 'op'; write a stage as {op: NAME, option: value}");
        }
        origin->operation = text(*op, "'op'");
        origin->place = file_.place(*op);
        Node node;
        node.origin = origin;
        Value written;
        try {
            node.operation = &graph_.registry->find(origin->operation);
            read_options(stage, node, *origin, written);
            node.options = resolve_options(*node.operation, written);
            connect(stage.find("in"), node);
            name_outputs(stage.find("id"), infers_ ? graph_.add(node) : add_untyped(node), *origin);
        } catch (const Error& failed) {
            throw origin->locate(failed, written);
        }
    }

    const Node& add_untyped(Node node) {
        while (node.outputs.size() < node.operation->outputs.size()) {
            node.outputs.push_back(graph_.arrays.size());
            graph_.arrays.emplace_back();
        }
        return graph_.nodes.emplace_back(std::move(node));
    }

    [[nodiscard]] Error stage_error(const Node& node, const YamlNode& at,
                                    const std::string& message) const {
        return error(at, node.origin->title(), ": ", message);
    }

    void read_options(const YamlNode& stage, const Node& node, Origin& origin, Value& written) {
        for (size_t k = 0; k < stage.keys.size(); ++k) {
            const std::string& name = stage.keys[k].text;
            origin.options[name] = file_.place(stage.items[k]);
            if (name == "op" || name == "id" || name == "in") {
                continue;
            }
            const Option* option = nullptr;
            try {
                option = &find_option(*node.operation, name);
                written.set(name, stage.items[k].text);
                written.set(name, parameters_.expand(stage.items[k], takes_arithmetic(*option)));
            } catch (const Error& failed) {
                throw option != nullptr ? failed.at(name)
                                        : stage_error(node, stage.keys[k], failed.what());
            }
        }
    }

    ArrayId find_array(const Node& node, const YamlNode& reference, const std::string& id) {
        if (const auto found = graph_.ids.find(id); found != graph_.ids.end()) {
            return found->second;
        }
        for (size_t k = graph_.nodes.size(); k < stages().items.size(); ++k) {
            const YamlNode* later = stages().items[k].find("id");
            if (later != nullptr && later->text == id) {
                throw stage_error(node, reference,
                                  cat("'", id, "' comes from stage ", k + 1,
                                      "; a stage can take only the results of earlier ones"));
            }
        }
        std::vector<std::string> known;
        for (const auto& entry : graph_.ids) {
            if ((entry.first.find('.') == std::string::npos) ==
                (id.find('.') == std::string::npos)) {
                known.push_back(entry.first);
            }
        }
        throw stage_error(node, reference,
                          cat("no earlier stage gives '", id, "'",
                              known.empty() ? "; name one with 'id'" : suggest(id, known)));
    }

    void connect(const YamlNode* in, Node& node) {
        if (in == nullptr) {
            if (!node.operation->inputs.empty() &&
                node.operation->inputs[0].presence != CLW_PORT_OPTIONAL && !previous_) {
                throw invalid("has no stage before it to take an input from; start with a source "
                              "such as read");
            }
            if (!node.operation->inputs.empty() && previous_) {
                node.inputs.push_back(*previous_);
            }
            return;
        }
        if (in->kind == YamlNode::map && (node.operation->flags & CLW_OP_NAMED_INPUTS) == 0) {
            throw invalid("its inputs have no names; write 'in' as a list of ids").at("in");
        }
        for (const YamlNode& key : in->keys) {
            if (!is_identifier(key.text)) {
                throw stage_error(
                    node, key,
                    cat("'", key.text,
                        "' cannot name an input; use letters, digits and underscores"));
            }
            node.input_names.push_back(key.text);
        }
        const bool alone = in->kind == YamlNode::scalar;
        for (const YamlNode& reference : alone ? std::vector{*in} : in->items) {
            for (const auto& id : texts(reference, "an input", node.origin.get(), alone)) {
                node.inputs.push_back(find_array(node, reference, id));
            }
        }
    }

    void name_outputs(const YamlNode* id, const Node& node, Origin& origin) {
        const auto& results = node.is_sink() ? node.inputs : node.outputs;
        previous_ = results.empty() ? previous_ : results[0];
        if (id == nullptr || results.empty()) {
            return;
        }
        origin.id = text(*id, "'id'", &origin);
        if (origin.id.empty() || origin.id.find('.') != std::string::npos) {
            throw invalid("'", origin.id, "' cannot be an id; use a name with no dot").at("id");
        }
        if (const auto [first, fresh] = id_lines_.emplace(origin.id, origin.place.line); !fresh) {
            throw invalid("the id '", origin.id, "' is already used on line ", first->second,
                          "; choose another")
                .at("id");
        }
        graph_.ids[origin.id] = results[0];
        for (size_t port = 0; port < node.outputs.size(); ++port) {
            graph_.ids[cat(origin.id, '.', node.operation->outputs[port].name)] =
                node.outputs[port];
        }
    }

    YamlFile file_;
    const YamlNode& root_;
    bool infers_;
    Parameters parameters_;
    Graph graph_;
    std::optional<ArrayId> previous_;
    std::map<std::string, int> id_lines_;
};

} // namespace

std::string read_pipeline(const std::string& path) {
    auto text = read_file(path, largest_pipeline_bytes + 1);
    if (!text) {
        throw invalid("cannot read the pipeline: ", std::strerror(errno)).at(Place{path});
    }
    return std::move(*text);
}

Graph load_pipeline(const std::string& path, Registry registry,
                    const std::vector<Setting>& settings) {
    return parse_pipeline(path, read_pipeline(path), std::move(registry), settings);
}

Graph parse_pipeline(const std::string& name, std::string text, Registry registry,
                     const std::vector<Setting>& settings) {
    return Loader(name, std::move(text), true).load(std::move(registry), settings);
}

Graph parse_untyped(const std::string& name, std::string text, Registry registry,
                    const std::vector<Setting>& settings) {
    return Loader(name, std::move(text), false).load(std::move(registry), settings);
}

} // namespace clweave
