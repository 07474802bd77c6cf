#include "registry/abi.hpp"

#include "core/messages.hpp"
#include "core/system.hpp"

#include <clweave/sdk/suggest.hpp>

#include <filesystem>

#define BOOST_DLL_USE_STD_FS
#include <boost/dll/runtime_symbol_info.hpp>
#include <boost/dll/shared_library.hpp>

namespace clweave {
namespace {

namespace fs = std::filesystem;

struct Offer {
    std::vector<LoadedOperation> operations;
    std::vector<std::pair<std::string, const void*>> services;
};

clw_status add_operation(clw_registrar* registrar, const clw_operation* given) {
    return for_plugin([&] {
        const clw_operation c = complete(given);
        LoadedOperation operation{copy_of(c)};
        if (operation.name.empty() || c.infer == nullptr) {
            throw failure("the operation '", operation.name,
                          "' needs a name and an infer callback");
        }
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

} // namespace

void Registry::load_folder(const std::string& folder) {
    std::error_code error;
    std::set<fs::path> paths;
    for (const auto& entry : fs::directory_iterator(folder, error)) {
        if (entry.path().extension() == ".so") {
            paths.insert(entry.path());
        }
    }
    if (error) {
        warn(cat("cannot read the plugin folder ", folder, ": ", error.message()));
    }
    for (const auto& path : paths) {
        try {
            load_file(path);
        } catch (const Error& refusal) {
            warn(refusal.what());
        }
    }
}

void Registry::load_file(const std::string& path) {
    try {
        const auto file = fs::canonical(path);
        if (!files_.insert(file).second) {
            return;
        }
        // Never unloaded: a plugin's threads and thread-local objects can outlive any registry.
        const auto mode = static_cast<boost::dll::load_mode::type>(RTLD_NOW | RTLD_NODELETE);
        const boost::dll::shared_library library(file, mode);
        if (!library.has(CLW_PLUGIN_SYMBOL)) {
            throw failure("it is no clweave plugin: it does not export " CLW_PLUGIN_SYMBOL);
        }
        add(library.get<clw_plugin_entry>(CLW_PLUGIN_SYMBOL)(), path);
    } catch (const std::exception& error) {
        // Boost.DLL wraps the dynamic loader's message, which is the useful part.
        std::string_view reason = error.what();
        if (const size_t at = reason.find("(dlerror"); at != std::string_view::npos) {
            reason = reason.substr(0, reason.rfind(')')).substr(reason.find(": ", at) + 2);
        }
        throw failure("the plugin ", path, " was not loaded: ", reason);
    }
}

void Registry::add(const clw_plugin* plugin, const std::string& file) {
    const clw_plugin entry = complete(plugin);
    if (entry.abi_version > CLW_ABI_VERSION) {
        throw failure("it was built for plugin ABI ", entry.abi_version,
                      " and this clweave has ABI ", CLW_ABI_VERSION,
                      "; update clweave or rebuild the plugin");
    }
    if (entry.load == nullptr) {
        throw failure("it has no load function");
    }
    Offer offer;
    clw_registrar registrar{sizeof registrar, &offer, add_operation, add_service};
    throw_if_failed(entry.load(&host_functions(), &registrar));
    auto merged = operations_;
    for (LoadedOperation& operation : offer.operations) {
        operation.plugin = text_or_empty(entry.name);
        operation.file = file;
        auto& slot = merged[operation.name];
        if (slot) {
            throw failure("its operation '", operation.name, "' is already defined by ",
                          slot->file);
        }
        slot = std::make_shared<LoadedOperation>(std::move(operation));
    }
    operations_ = std::move(merged);
    services_.insert(services_.end(), offer.services.begin(), offer.services.end());
}

const LoadedOperation& Registry::find(const std::string& name, bool also_private) const {
    const auto found = operations_.find(name);
    if (found != operations_.end() &&
        (also_private || (found->second->flags & CLW_OP_PRIVATE) == 0)) {
        return *found->second;
    }
    std::vector<std::string> names;
    for (const LoadedOperation* operation : operations()) {
        names.push_back(operation->name);
    }
    const auto hint = suggest(name, names);
    throw invalid("unknown operation '", name, "'",
                  hint.ends_with('?')
                      ? hint
                      : "; `clweave ops` lists those loaded, and --plugin-path adds more");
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

const void* Registry::service(std::string_view name, size_t index) const {
    for (const auto& [offered, table] : services_) {
        if (offered == name && index-- == 0) {
            return table;
        }
    }
    return nullptr;
}

Registry standard_registry(const std::vector<std::string>& folders) {
    Registry registry;
    registry.load_folder(boost::dll::program_location().parent_path().parent_path() / "lib" /
                         "clweave");
    for (const auto& list : {split(environment("CLWEAVE_PLUGIN_PATH"), ':'), folders}) {
        for (const auto& folder : list) {
            if (!folder.empty()) {
                registry.load_folder(folder);
            }
        }
    }
    return registry;
}

} // namespace clweave
