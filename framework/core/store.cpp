#include "core/store.hpp"

#include "core/system.hpp"

#include <clweave/sdk/text.hpp>

#include <fmt/core.h>
#include <xxhash.h>

namespace clweave {
namespace {

std::string first_line(std::string_view key, std::string_view content) {
    constexpr int format_version = 1;
    return cat("clweave ", format_version, ' ', digest(digest(key) + digest(content)), '\n');
}

} // namespace

std::string digest(std::string_view data) {
    const XXH128_hash_t hash = XXH3_128bits(data.data(), data.size());
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string default_cache_folder() {
    for (const auto& [variable, below] : {std::pair{"CLWEAVE_CACHE_DIR", ""},
                                          {"XDG_CACHE_HOME", "/clweave"},
                                          {"HOME", "/.cache/clweave"}}) {
        if (const auto folder = environment(variable); !folder.empty()) {
            return folder + below;
        }
    }
    return "";
}

Store::Store(const std::string& folder, std::string_view section)
    : folder_(folder.empty() ? "" : cat(folder, '/', section)) {}

std::optional<std::string> Store::get(std::string_view key) const {
    const auto file = folder_.empty() ? std::nullopt : read_file(cat(folder_, '/', digest(key)));
    if (!file) {
        return std::nullopt;
    }
    std::string content = file->substr(file->find('\n') + 1);
    if (!file->starts_with(first_line(key, content))) {
        return std::nullopt;
    }
    return content;
}

bool Store::put(std::string_view key, std::string_view content) const {
    return !folder_.empty() && make_folders(folder_) &&
           replace_file(cat(folder_, '/', digest(key)), cat(first_line(key, content), content));
}

} // namespace clweave
