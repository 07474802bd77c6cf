// A folder of checksummed entries that many processes can share.
#pragma once

#include <optional>
#include <string>

namespace clweave {

/// 32 hex digits of XXH3-128.
std::string digest(std::string_view data);

/// CLWEAVE_CACHE_DIR, else clweave's folder in the XDG cache; "" where there is no home.
std::string default_cache_folder();

/// An entry is a file named by its key's digest. Its first line is "clweave 1 DIGEST", with the
/// format's version and the digest of the key and the content, which follows.
class Store {
  public:
    /// An empty `folder` keeps nothing.
    Store(const std::string& folder, std::string_view section);

    /// nullopt for an entry that is missing, damaged or of another version.
    [[nodiscard]] std::optional<std::string> get(std::string_view key) const;

    /// False where the folder cannot be written.
    bool put(std::string_view key, std::string_view content) const;

    [[nodiscard]] const std::string& folder() const { return folder_; }

  private:
    std::string folder_;
};

} // namespace clweave
