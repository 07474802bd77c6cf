#include "yaml/loader.hpp"

#include "core/system.hpp"
#include "graph/output_files.hpp"
#include "yaml/builder.hpp"

#include <clweave/sdk/suggest.hpp>

#include <cerrno>

namespace clweave {

// A pipeline's files, parameters and plugins: all that its graph is built from.
class Loader {
  public:
    Loader(const std::string& name, std::string text, Registry registry,
           std::vector<Setting> settings)
        : file_(DefinitionFile::read(YamlFile(name, std::move(text)))),
          settings_(std::move(settings)) {
        const YamlNode& root = file_->yaml.root();
        if (root.find("define") != nullptr && root.find("stages") == nullptr) {
            throw file_->yaml.error(root, "this file defines operations and has no 'stages'; "
                                          "import it, or put it in a plugin folder");
        }
        stages_ = &stage_list(file_->yaml, root, "pipeline");
        define_parameters();
        load_plugins(registry);
        file_->check_names(registry);
        registry_ = std::make_shared<Registry>(std::move(registry));
    }

    Graph build(Typing typing, TypeSources* sources = nullptr) const {
        Parameters parameters = parameters_;
        IdScope scope(*file_, parameters, *stages_);
        GraphBuilder builder(registry_, std::move(typing));
        Graph graph = builder.build(scope);
        check_settings_were_used(parameters);
        check_output_files(graph);
        if (sources != nullptr) {
            *sources = std::move(builder.type_sources);
        }
        return graph;
    }

  private:
    void define_parameters() {
        const YamlFile& yaml = file_->yaml;
        parameters_.define_literal("pipeline_dir", file_->folder());
        if (const YamlNode* params = yaml.root().find("params")) {
            if (params->kind != YamlNode::map) {
                throw yaml.error(*params, "'params' is a mapping, such as {size: 1024}");
            }
            for (size_t k = 0; k < params->keys.size(); ++k) {
                if (!is_identifier(params->keys[k].text)) {
                    throw yaml.error(
                        params->keys[k], "'", params->keys[k].text,
                        "' cannot name a parameter; use letters, digits and underscores");
                }
                parameters_.define(params->keys[k].text, params->items[k]);
            }
        }
        for (const auto& [name, value, literal] : settings_) {
            if (literal) {
                parameters_.define_literal(name, value);
            } else if (value.starts_with('[') && value.ends_with(']')) {
                parameters_.define(name, YamlFile("--set " + name, value).root());
            } else {
                parameters_.define(name, {YamlNode::scalar, value});
            }
        }
    }

    void check_settings_were_used(const Parameters& parameters) const {
        const YamlNode& root = file_->yaml.root();
        std::vector<std::string> declared;
        if (const YamlNode* params = root.find("params")) {
            std::ranges::transform(params->keys, std::back_inserter(declared), &YamlNode::text);
        }
        for (const Setting& setting : settings_) {
            if (!parameters.was_used(setting.name) &&
                std::ranges::count(declared, setting.name) == 0) {
                const auto key = std::ranges::find(root.keys, "params", &YamlNode::text);
                throw file_->yaml.error(key != root.keys.end() ? *key : root,
                                        "the pipeline has no parameter '", setting.name, "'",
                                        suggest(setting.name, declared));
            }
        }
    }

    void load_plugins(Registry& registry) {
        const YamlNode* paths = file_->yaml.root().find("plugin_paths");
        if (paths == nullptr) {
            return;
        }
        for (const YamlNode& path : paths->as_list()) {
            std::string folder;
            try {
                folder = parameters_.texts(path, "a plugin folder", false)[0];
            } catch (const Error& failed) {
                throw file_->yaml.error(path, failed.what());
            }
            registry.load_folder(folder);
        }
    }

    std::shared_ptr<const DefinitionFile> file_;
    std::vector<Setting> settings_;
    const YamlNode* stages_ = nullptr;
    Parameters parameters_;
    std::shared_ptr<const Registry> registry_;
};

struct UntypedPipeline::State {
    Loader loader;
    TypeSources sources;
    Graph outline = loader.build({Typing::Stages::none}, &sources);
};

UntypedPipeline::UntypedPipeline(const std::string& name, std::string text, Registry registry,
                                 const std::vector<Setting>& settings)
    : state_(std::make_shared<State>(
          State{Loader(name, std::move(text), std::move(registry), settings)})) {}

const Graph& UntypedPipeline::outline() const { return state_->outline; }

Graph UntypedPipeline::with_options(const std::map<ArrayId, ArrayType>& given,
                                    const std::set<ArrayId>& wanted) const {
    const TypeSources& sources = state_->sources;
    if (!sources.has_measures) {
        Graph graph = outline();
        graph.wanted = wanted;
        return graph;
    }
    Typing typing{Typing::Stages::needed, wanted, given};
    typing.needed.insert(sources.of_sinks.begin(), sources.of_sinks.end());
    // A type follows only from those of earlier arrays.
    for (auto entry = sources.of_array.rbegin(); entry != sources.of_array.rend(); ++entry) {
        if (typing.needed.contains(entry->first) && !given.contains(entry->first)) {
            typing.needed.insert(entry->second.begin(), entry->second.end());
        }
    }
    Graph graph = state_->loader.build(typing);
    graph.wanted = std::move(typing.needed);
    return graph;
}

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
    return Loader(name, std::move(text), std::move(registry), settings).build({});
}

} // namespace clweave
