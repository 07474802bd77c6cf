#include "registry/library.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#define BOOST_DLL_USE_STD_FS
#include <boost/dll/shared_library.hpp>
#include <gelf.h>
#include <link.h>

namespace clweave {
namespace {

Dl_info module_of(const void* code) {
    Dl_info found{};
    dladdr(code, &found);
    return found;
}

const void* host_base() { return module_of(reinterpret_cast<const void*>(&module_of)).dli_fbase; }

// The dynamic loader waits for ever on a pipe, dies of SIGBUS on a file that is cut short, and
// calls a library for another processor missing.
void check_library(const std::string& path) {
    if (!std::filesystem::is_regular_file(path)) {
        throw failure("it is not a regular file");
    }
    const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
    if (!file) {
        throw failure(std::strerror(errno));
    }
    elf_version(EV_CURRENT);
    const std::unique_ptr<Elf, int (*)(Elf*)> elf(
        elf_begin(fileno(file.get()), ELF_C_READ, nullptr), elf_end);
    GElf_Ehdr header{};
    if (gelf_getehdr(elf.get(), &header) == nullptr) {
        throw failure("it is no clweave plugin: it is not a shared library");
    }
    const auto& own = *static_cast<const ElfW(Ehdr)*>(host_base());
    if (header.e_machine != own.e_machine || header.e_ident[EI_CLASS] != own.e_ident[EI_CLASS]) {
        throw failure("it was built for another kind of processor; rebuild it here");
    }
    const uint64_t size = std::filesystem::file_size(path);
    for (int k = 0; k < header.e_phnum; ++k) {
        if (GElf_Phdr segment{};
            gelf_getphdr(elf.get(), k, &segment) == nullptr ||
            (segment.p_type == PT_LOAD && segment.p_offset + segment.p_filesz > size)) {
            throw failure("the file is cut short; copy or build it again");
        }
    }
}

[[noreturn]] void throw_loader_error(const std::string& path) {
    std::string text = text_or_empty(dlerror());
    if (text.starts_with(path + ": ")) {
        text.erase(0, path.size() + 2);
    }
    if (text.find("cannot open shared object") != std::string::npos) {
        throw LibraryMissing(text + "; install that library, or add its folder to LD_LIBRARY_PATH");
    }
    throw failure(text);
}

LoaderBroken loader_broken(const std::string& path, std::string_view what) {
    return LoaderBroken(
        cat("a static constructor of the plugin ", path, " threw ", what,
            "; no library can load after that, so remove the file, or move that work into "
            "its load function"));
}

} // namespace

clw_plugin_entry* open_plugin(const std::string& path) {
    check_library(path);
    boost::dll::shared_library library;
    std::error_code error;
    try {
        // Never unloaded: a plugin's threads and thread-local objects can outlive any registry.
        library.load(path, static_cast<boost::dll::load_mode::type>(RTLD_NOW | RTLD_NODELETE),
                     error);
    } catch (const std::exception& thrown) {
        throw loader_broken(path, cat('"', thrown.what(), '"'));
    } catch (...) {
        throw loader_broken(path, "an unknown exception");
    }
    if (error) {
        throw_loader_error(path);
    }
    if (!library.has(CLW_PLUGIN_SYMBOL)) {
        throw failure("it is no clweave plugin: it does not export " CLW_PLUGIN_SYMBOL);
    }
    return &library.get<clw_plugin_entry>(CLW_PLUGIN_SYMBOL);
}

std::string library_of(const void* code) {
    const Dl_info found = module_of(code);
    return found.dli_fbase == host_base() ? "" : text_or_empty(found.dli_fname);
}

} // namespace clweave
