#include "embed/batch.hpp"

#include "embed/request.hpp"
#include "graph/output_files.hpp"
#include "yaml/builder.hpp"

namespace clweave {
namespace {

constexpr const char* batch_name = "<arrays>";

std::string one_line(std::string_view text, const std::string& what) {
    if (text.find_first_of("\r\n") != std::string_view::npos) {
        throw invalid(what, " has a line break; write it as \\n, inside double quotes");
    }
    return std::string(text);
}

std::string quoted_name(const std::string& name) {
    std::string text = "'";
    for (const char c : one_line(name, "a name")) {
        text.append(c == '\'' ? 2 : 1, c);
    }
    return text + '\'';
}

} // namespace

std::string stage_yaml(const StageSpec& spec) {
    std::string text = cat("- op: ", quoted_name(spec.op), '\n');
    for (const auto& [name, value] : spec.options) {
        if (name == "op" || name == "id" || name == "in") {
            throw invalid(spec.op, ": '", name,
                          "' is not an option; a stage here has its inputs "
                          "as arrays, and needs no id");
        }
        text += cat("  ", quoted_name(name), ": ", one_line(value, name), '\n');
    }
    if (!spec.input_names.empty() && spec.input_names.size() != spec.inputs.size()) {
        throw invalid(spec.op, ": give a name to each input, or to none");
    }
    return text;
}

Error without_batch_place(const Error& error) {
    if (error.place.file != batch_name) {
        return error;
    }
    std::string message = error.what();
    const size_t open = message.find(" (");
    const size_t close = message.find("): ");
    if (message.starts_with("stage ") && open < close && close != std::string::npos) {
        message = message.substr(open + 2, close - open - 2) + message.substr(close + 1);
    }
    return Error(error.status, message).caused_by(error.cause);
}

std::string Batch::id_of(const LazyGraph::Value& array, bool is_given) {
    if (!is_given && array->stage) {
        return cat(add(array->stage), '.', array->stage->checked->ports[array->port]);
    }
    const auto [entry, is_new] = ids_.try_emplace(array.get(), cat("_in", given.size()));
    if (is_new) {
        given.push_back({entry->second, array, is_given ? nullptr : array->stored});
    }
    return entry->second;
}

const std::string& Batch::append(const PendingStage& stage, bool inputs_are_given) {
    const bool has_names = !stage.input_names.empty();
    std::string inputs;
    for (size_t k = 0; k < stage.inputs.size(); ++k) {
        inputs += k > 0 ? ", " : "";
        inputs += has_names ? quoted_name(stage.input_names[k]) + ": " : "";
        inputs += quoted_name(id_of(stage.inputs[k], inputs_are_given));
    }
    const std::string& id = ids_.try_emplace(&stage, cat('_', ids_.size())).first->second;
    text_ += stage.text;
    text_ +=
        cat("  id: ", id, has_names ? "\n  in: {" : "\n  in: [", inputs, has_names ? "}\n" : "]\n");
    return id;
}

const std::string& Batch::add(const std::shared_ptr<const PendingStage>& stage) {
    if (const auto known = ids_.find(stage.get()); known != ids_.end()) {
        return known->second;
    }
    stages.push_back(stage);
    weight += stage->checked->weight;
    return append(*stage, false);
}

const std::string& Batch::add_alone(const PendingStage& stage) { return append(stage, true); }

std::string Batch::key() const {
    std::string key = text_;
    for (const Given& input : given) {
        append_type(key, input.array->type);
    }
    for (const auto& stage : stages) {
        if (!stage->checked->readers.empty()) {
            key += stage->checked->stamp;
            for (const ArrayType& type : stage->checked->types) {
                append_type(key, type);
            }
        }
    }
    return key;
}

Graph Batch::graph(std::shared_ptr<const Registry> registry) const {
    const auto file = DefinitionFile::read(YamlFile(batch_name, text_));
    Parameters parameters;
    IdScope scope(*file, parameters, stage_list(file->yaml, file->yaml.root(), "pipeline"));
    GraphBuilder builder(std::move(registry), {});
    for (const Given& input : given) {
        builder.give(scope, input.id, input.array->type);
    }
    Graph built = builder.build(scope);
    check_output_files(built);
    return built;
}

} // namespace clweave
