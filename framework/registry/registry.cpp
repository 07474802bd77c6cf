#include "registry/abi.hpp"

#include "core/messages.hpp"
#include "core/system.hpp"
#include "registry/definitions.hpp"
#include "registry/library.hpp"
#include "registry/loop_syntax.hpp"
#include "registry/options.hpp"
#include "registry/search.hpp"

#include <clweave/abi/unloaded.h>
#include <clweave/sdk/suggest.hpp>

#include <filesystem>

namespace clweave {
namespace {

namespace fs = std::filesystem;

// Keeps a later built-in apart from a user's operation or plugin of the same name.
constexpr const char* built_in_prefix = "clweave:";

struct Offer {
    std::vector<LoadedOperation> operations;
    std::vector<std::pair<std::string, const void*>> services;
};

// Faults of a description that would otherwise show up as faults of the user's pipeline.
void check_options(const Description& operation) {
    std::set<std::string> names{"op", "id", "in"};
    for (const Option& option : operation.options) {
        if (!names.insert(option.name).second) {
            throw failure("its operation '", operation.name, "' has a second key '", option.name,
                          "'; rename that option");
        }
        try {
            if (option.fallback) {
                resolve_options({.options = {option}}, options({{option.name, *option.fallback}}));
            }
        } catch (const Error& error) {
            throw failure("its operation '", operation.name, "' has a bad default: ", error.what());
        }
    }
}

clw_status add_operation(clw_registrar* registrar, const clw_operation* given) {
    return for_plugin([&] {
        const clw_operation c = complete(given);
        LoadedOperation operation{copy_of(c)};
        if (operation.name.empty() || c.infer == nullptr) {
            throw failure("the operation '", operation.name,
                          "' needs a name and an infer callback");
        }
        check_options(operation);
        operation.callbacks.user = c.user;
        operation.callbacks.infer = c.infer;
        operation.callbacks.extension = c.extension;
        static_cast<Offer*>(registrar->host_data)->operations.push_back(std::move(operation));
    });
}

clw_status add_service(clw_registrar* registrar, const char* name, const void* service) {
    return for_plugin([&] {
        static_cast<Offer*>(registrar->host_data)
            ->services.emplace_back(text_or_empty(name), service);
    });
}

std::set<fs::path> plugin_files(const std::string& folder, std::error_code& error) {
    std::set<fs::path> paths;
    for (const auto& entry : fs::directory_iterator(folder, error)) {
        if (entry.path().extension() == ".so" || entry.path().extension() == ".yaml") {
            paths.insert(entry.path());
        }
    }
    return paths;
}

// Nothing, unless the file has `define`. Most other files are told apart without parsing them.
std::optional<YamlFile> defining_file(const std::string& path) {
    std::error_code ignored;
    const auto text = fs::is_regular_file(path, ignored)
                          ? read_file(path, largest_pipeline_bytes + 1).value_or("")
                          : "";
    if (text.find("define") == std::string::npos) {
        return std::nullopt;
    }
    try {
        YamlFile file(path, text);
        return file.root().find("define") != nullptr ? std::optional(std::move(file))
                                                     : std::nullopt;
    } catch (const Error&) {
        if (text.starts_with("define:") || text.find("\ndefine:") != std::string::npos) {
            throw;
        }
        return std::nullopt;
    }
}

void attach_identities(Offer& offer) {
    for (const auto& [name, table] : offer.services) {
        if (name != CLW_SERVICE_IDENTITY) {
            continue;
        }
        const clw_identity identity = complete(static_cast<const clw_identity*>(table));
        const std::string owner = text_or_empty(identity.operation);
        const auto operation = std::ranges::find(offer.operations, owner, &LoadedOperation::name);
        if (operation == offer.operations.end()) {
            throw failure("it offers an identity for '", owner, "', and has no such operation");
        }
        operation->identity = identity.test;
    }
}

// Users install plugins beside these, so the folder does not tell.
bool is_of_first_release(const std::string& plugin) {
    constexpr std::array names{"array", "fft", "hdf5", "io", "matmul", "opencl", "plot", "wprime"};
    return std::ranges::count(names, plugin) != 0;
}

} // namespace

bool LoadedOperation::is_built_in() const {
    return is_later_built_in() || (!definition && is_of_first_release(plugin));
}

Registry::Registry() { operations_ = with({loop_description()}); }

void Registry::load_or_warn(const std::function<void()>& load) {
    try {
        load();
    } catch (const LoaderBroken&) {
        throw;
    } catch (const LibraryMissing& lack) {
        unloaded_.emplace_back(lack.what());
    } catch (const Error& refusal) {
        warn(refusal.what(), refusal.place);
    }
}

void Registry::load_built_ins() {
    load_folder(own_plugin_folder());
    std::error_code absent;
    for (const auto& path : plugin_files(own_plugin_folder() + "/library", absent)) {
        load_or_warn([&] { load_definitions(path, true); });
    }
}

void Registry::load_folder(const std::string& folder) {
    std::error_code error;
    const auto paths = plugin_files(folder, error);
    if (error) {
        warn(cat("cannot read the plugin folder ", folder, ": ", error.message()));
    }
    hints_.add_plugin_folder(folder);
    for (const auto& path : paths) {
        load_or_warn([&] {
            if (path.extension() == ".so") {
                load_file(path);
            } else {
                load_definitions(path, false);
            }
        });
    }
}

void Registry::load_definitions(const std::string& path, bool built_in) {
    std::error_code ignored;
    try {
        auto text = files_.insert(fs::weakly_canonical(path, ignored)).second ? defining_file(path)
                                                                              : std::nullopt;
        if (text) {
            const auto file = DefinitionFile::read(std::move(*text), built_in);
            file->check_names(*this);
            operations_ = with(file->definitions());
            definition_files_.push_back(file);
        }
    } catch (const Error& error) {
        throw failure("the plugin ", path, " was not loaded: ", error.what()).at(error.place);
    }
}

Registry::Operations Registry::with(const std::vector<LoadedOperation>& added) const {
    Operations merged = operations_;
    for (const LoadedOperation& operation : added) {
        LoadedOperation held = operation;
        if (operation.is_later_built_in()) {
            merged.emplace(operation.name, std::make_shared<LoadedOperation>(operation));
            held.name = built_in_prefix + operation.name;
            held.flags |= CLW_OP_PRIVATE;
        }
        auto& slot = merged[held.name];
        if (slot && (operation.is_later_built_in() || !slot->is_later_built_in())) {
            throw failure("its operation '", operation.name, "' is already defined by ", slot->file,
                          "; rename it, or remove one of them");
        }
        slot = std::make_shared<LoadedOperation>(std::move(held));
    }
    return merged;
}

void Registry::load_file(const std::string& path) {
    const auto refusal = [&](std::string_view reason) {
        return failure("the plugin ", path, " was not loaded: ", reason);
    };
    std::error_code missing;
    const std::string file = fs::canonical(path, missing);
    if (missing) {
        throw refusal(missing.message());
    }
    try {
        if (files_.insert(file).second) {
            add(open_plugin(file)(), path);
        }
    } catch (const LoaderBroken&) {
        throw;
    } catch (const LibraryMissing& lack) {
        throw LibraryMissing(refusal(lack.what()).what());
    } catch (const std::exception& error) {
        throw refusal(error.what());
    } catch (...) {
        throw refusal("it threw an unknown exception");
    }
}

void Registry::add(const clw_plugin* plugin, const std::string& file) {
    const clw_plugin entry = complete(plugin);
    if (entry.abi_version > CLW_ABI_VERSION) {
        throw failure("it was built for plugin ABI ", entry.abi_version,
                      " and this clweave has ABI ", CLW_ABI_VERSION,
                      "; update clweave or rebuild the plugin");
    }
    const std::string name = text_or_empty(entry.name);
    if (entry.abi_version == 0 || name.empty() || entry.load == nullptr) {
        throw failure("its clw_plugin needs a struct_size, an abi_version, a name and a load "
                      "function");
    }
    Offer offer;
    clw_registrar registrar{sizeof registrar, &offer, add_operation, add_service};
    throw_if_failed(entry.load(&host_functions(), &registrar));
    attach_identities(offer);
    const bool is_later = std::ranges::any_of(offer.services, [](const auto& service) {
        return service.first == CLW_SERVICE_LATER_BUILT_IN;
    });
    for (LoadedOperation& operation : offer.operations) {
        operation.plugin = name;
        operation.file = file;
        operation.flags |= is_later ? CLW_OP_LATER_BUILT_IN : 0;
    }
    Operations merged = with(offer.operations);
    if (const auto [first, fresh] =
            plugins_.emplace(is_later ? built_in_prefix + name : name, file);
        !fresh) {
        throw failure("a plugin called '", name, "' is already loaded from ", first->second,
                      "; rename it, or remove one of them");
    }
    operations_ = std::move(merged);
    if (!offer.services.empty() && !is_later && !is_of_first_release(name)) {
        serving_.insert(name);
    }
    services_.insert(services_.end(), offer.services.begin(), offer.services.end());
}

const LoadedOperation& Registry::find(const std::string& name, bool also_private) const {
    const auto found = operations_.find(name);
    if (found != operations_.end() &&
        (also_private || (found->second->flags & CLW_OP_PRIVATE) == 0)) {
        return *found->second;
    }
    throw invalid("unknown operation '", name, "'", advice_on(name), unloaded_.empty() ? "" : "\n",
                  join(unloaded_, "\n"));
}

std::string Registry::advice_on(const std::string& name) const {
    if (const auto hint = hints_.for_operation(name)) {
        return *hint;
    }
    std::vector<std::string> names;
    for (const LoadedOperation* operation : operations()) {
        names.push_back(operation->name);
        for (const Option& option : operation->options) {
            if (option.type == CLW_OPTION_CHOICE && std::ranges::count(option.words, name) != 0) {
                return cat("; did you mean {op: ", operation->name, ", ", option.name, ": ", name,
                           "}?");
            }
        }
    }
    const auto hint = suggest(name, names);
    return hint.ends_with('?') ? hint
                               : "; `clweave ops` lists those loaded, and --plugin-path adds more";
}

const LoadedOperation& Registry::find_built_in(const std::string& name) const {
    const bool hidden = holder_of(name) != nullptr && operations_.contains(built_in_prefix + name);
    return find(hidden ? built_in_prefix + name : name, true);
}

const LoadedOperation* Registry::holder_of(const std::string& name) const {
    const auto found = operations_.find(name);
    return found == operations_.end() || found->second->is_later_built_in() ? nullptr
                                                                            : found->second.get();
}

std::vector<const LoadedOperation*> Registry::operations() const {
    std::vector<const LoadedOperation*> list;
    for (const auto& [name, operation] : operations_) {
        if ((operation->flags & CLW_OP_PRIVATE) == 0) {
            list.push_back(operation.get());
        }
    }
    return list;
}

std::optional<std::string> Registry::owner_of(const std::string& name) const {
    if (const LoadedOperation* holder = holder_of(name)) {
        return holder->file;
    }
    const auto found = plugins_.find(name);
    return found != plugins_.end() ? std::optional(found->second) : std::nullopt;
}

const void* Registry::service(std::string_view name, size_t index) const {
    if (name == CLW_SERVICE_UNLOADED_PLUGIN) {
        return index < unloaded_.size() ? unloaded_[index].c_str() : nullptr;
    }
    for (const auto& [offered, table] : services_) {
        if (offered == name && index-- == 0) {
            return table;
        }
    }
    return nullptr;
}

Registry standard_registry(const std::vector<std::string>& folders) {
    Registry registry;
    registry.load_built_ins();
    for (const auto& folder : further_plugin_folders(folders)) {
        registry.load_folder(folder);
    }
    return registry;
}

} // namespace clweave
