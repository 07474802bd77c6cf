#include "checkpoint/identity.hpp"

#include "core/store.hpp"
#include "core/system.hpp"
#include "fuse/forms.hpp"
#include "graph/loop.hpp"
#include "graph/output_files.hpp"

#include <sys/stat.h>

namespace clweave {
namespace {

std::string file_stamp(const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)
               ? cat(path, ' ', status.st_size, ' ', status.st_mtim.tv_sec, '.',
                     status.st_mtim.tv_nsec, '\n')
               : "";
}

// Unlike to_string, it keeps a map's keys.
std::string spelled(const Value& value) {
    std::vector<std::string> items;
    for (size_t k = 0; k < value.items.size(); ++k) {
        items.push_back((value.keys.empty() ? "" : value.keys[k] + ": ") + spelled(value.items[k]));
    }
    return items.empty() ? to_string(value) : cat('[', join(items), ']');
}

// Defaults are left out, so that an operation can gain an option.
std::string links_and_options(const Node& node, const std::map<ArrayId, std::string>& names) {
    std::string text;
    for (size_t port = 0; port < node.inputs.size(); ++port) {
        text += cat(' ', node.input_names[port], '<', names.at(node.inputs[port]));
    }
    std::map<std::string, std::string> options;
    for (const Option& option :
         node.operation != nullptr ? node.operation->options : std::vector<Option>()) {
        const Value* value = node.options.find(option.name);
        if (value != nullptr &&
            (!option.fallback || spelled(*value) != spelled(*option.fallback))) {
            options[option.name] = spelled(*value);
        }
    }
    for (const auto& [name, value] : options) {
        text += cat(' ', name, '=', digest(value));
    }
    return text;
}

using Names = std::map<ArrayId, std::string>;

// Gives each array of a loop's body a name, by calling `name_outputs` for each of its nodes, and
// describes the loop by those names.
template <class NameOutputs>
std::string loop_text(const Node& node, Names& names, NameOutputs name_outputs) {
    if (!node.loop) {
        return "";
    }
    const Loop& loop = *node.loop;
    const auto own = number_text(node.origin->full_number());
    names[loop.step] = own + " step";
    for (size_t k = 0; k < loop.carried.size(); ++k) {
        names[loop.carried[k]] = cat(own, " carried ", k);
    }
    std::string text = cat(" times ", loop.times, loop.until ? " until" : "");
    for (const Node& inner : loop.body) {
        text += name_outputs(inner);
    }
    auto results = loop.next;
    results.insert(results.end(), loop.collected.begin(), loop.collected.end());
    results.push_back(loop.until.value_or(loop.step));
    for (const ArrayId array : results) {
        text += ' ' + names.at(array);
    }
    return text;
}

std::string stage_text(const Node& node, Names& names) {
    auto text =
        cat('\n', node.origin->operation, links_and_options(node, names),
            loop_text(node, names, [&](const Node& inner) { return stage_text(inner, names); }));
    for (size_t port = 0; port < node.outputs.size(); ++port) {
        names[node.outputs[port]] = cat(number_text(node.origin->full_number()), '.', port);
    }
    return text;
}

void identify_outputs(const Graph& graph, const Node& node, Names& identities) {
    const auto text = cat(number_text(node.origin->full_number()), ' ', node.name(),
                          links_and_options(node, identities),
                          loop_text(node, identities, [&](const Node& inner) {
                              identify_outputs(graph, inner, identities);
                              return "";
                          }));
    for (size_t port = 0; port < node.outputs.size(); ++port) {
        const ArrayId array = node.outputs[port];
        // Any port of a stage may be given, as the first of a node of its own.
        const size_t which = node.operation != nullptr ? port : array;
        identities[array] = digest(cat(text, ' ', which, ' ', graph.arrays[array]));
    }
}

// Expressions see these, and they may come from a file that no option names.
std::string rate_and_axes(const ArrayType& type) {
    std::string text = cat(' ', type.rate);
    for (const auto& [unit, start, step, period, centre] : type.axes) {
        text += cat(' ', unit, ' ', start, ' ', step, ' ', period, ' ', centre);
    }
    return text + ' ';
}

} // namespace

std::string sampled_data(const Graph& graph, const Node& node, const Arrays& given) {
    constexpr int64_t block_bytes = 1 << 20;
    constexpr int64_t most_blocks = 32;
    const ArrayType& type = graph.arrays[node.outputs[0]];
    const auto source = is_source(node) ? std::make_unique<OpenSource>(graph, node) : nullptr;
    if (source && source->access == CLW_ACCESS_WHOLE) {
        const HostArray all = HostArray::allocate(type);
        source->read(Region::whole(type.shape), all.data.get());
        return digest(
            {reinterpret_cast<const char*>(all.data.get()), static_cast<size_t>(type.bytes())});
    }
    const Grid regions = contiguous_regions(type.shape, block_bytes / size_of(type.dtype));
    // What came through a pipe has no file's time to vouch for the rest.
    const int64_t count = source ? std::min(regions.size(), most_blocks) : regions.size();
    const bool spreads = count > 1 && (!source || source->access == CLW_ACCESS_ANY);
    std::string digests;
    for (int64_t k = 0; k < count; ++k) {
        const Region region = regions[spreads ? k * (regions.size() - 1) / (count - 1) : k];
        std::string block(region.count() * size_of(type.dtype), 0);
        auto* data = reinterpret_cast<std::byte*>(block.data());
        if (source) {
            source->read(region, data);
        } else {
            given.at(node.outputs[0])->read(region, data);
        }
        digests += digest(block);
    }
    return digests;
}

std::string named_files(const Node& node) {
    std::string text;
    for (const std::string& path : named_paths(node)) {
        text += file_stamp(path);
    }
    return text;
}

std::map<std::string, std::string> plugin_identities(const Graph& graph) {
    std::map<std::string, std::string> digests;
    for (const Node* node : all_nodes(graph.nodes)) {
        const LoadedOperation* operation = node->operation;
        if (operation == nullptr || node->loop || operation->is_built_in()) {
            continue;
        }
        if (const auto [entry, fresh] = digests.try_emplace(operation->plugin); fresh) {
            entry->second = digest(read_file(operation->file).value_or(""));
        }
    }
    return digests;
}

std::map<std::string, std::string> service_identities(const Registry& registry) {
    std::map<std::string, std::string> digests;
    for (const std::string& name : registry.service_plugins()) {
        digests[name] = digest(read_file(registry.plugins().at(name)).value_or(""));
    }
    return digests;
}

std::string pipeline_identity(const Graph& graph) {
    std::string text;
    Names names;
    for (const Node& node : graph.nodes) {
        text += stage_text(node, names);
    }
    const auto sunk = sink_inputs(graph);
    for (const ArrayId array : graph.wanted) {
        text += sunk.contains(array) ? "" : "\nwanted " + names.at(array);
    }
    return digest(text);
}

std::map<ArrayId, std::string> array_identities(const Graph& graph) {
    Names identities;
    for (const Node& node : graph.nodes) {
        identify_outputs(graph, node, identities);
    }
    return identities;
}

std::string input_identity(const Graph& graph, const Arrays& given) {
    std::string text;
    for (const Node* each : all_nodes(graph.nodes)) {
        const Node& node = *each;
        if (node.operation != nullptr && !node.is_sink()) {
            text += named_files(node);
        }
        if (node.operation == nullptr || is_source(node)) {
            const ArrayType& type = graph.arrays[node.outputs[0]];
            text += cat(type, rate_and_axes(type), sampled_data(graph, node, given), '\n');
        }
    }
    return digest(text);
}

} // namespace clweave
