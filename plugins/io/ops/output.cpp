#include "output.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <set>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace clweave::io {
namespace {

/// Ends in a slash.
std::string folder_of(const std::string& path) {
    const size_t slash = path.rfind('/');
    return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

/// Such a path may lead to a regular file, but renaming over that would undo the shell's `>>`.
int inherited_descriptor(std::string_view path) {
    if (path == "-" || path == "/dev/stdout") {
        return STDOUT_FILENO;
    }
    int number = -1;
    for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
        if (path.starts_with(folder) &&
            std::from_chars(path.begin() + folder.size(), path.end(), number).ptr == path.end()) {
            return number;
        }
    }
    return -1;
}

/// The last link may dangle: its target is then the file to create.
std::string follow_links(const std::string& given) {
    constexpr int most_links = 40;
    std::string path = given;
    for (int links = 0; links < most_links; ++links) {
        std::error_code is_no_link;
        const auto next = std::filesystem::read_symlink(path, is_no_link);
        if (is_no_link || inherited_descriptor(path) >= 0) {
            return path;
        }
        path = folder_of(path) / next;
    }
    throw bad_file(given, "is a loop of symbolic links; remove it");
}

bool is_null_device(const struct stat& status) {
    struct stat null {};
    return S_ISCHR(status.st_mode) && stat("/dev/null", &null) == 0 &&
           status.st_rdev == null.st_rdev;
}

void require_writable_folder(const Target& target) {
    const std::string folder = folder_of(target.path);
    if (access(folder.c_str(), W_OK | X_OK) == 0) {
        return;
    }
    if (errno == ENOENT) {
        throw bad_file(target.name, "cannot be written: the folder '", folder, "' does not exist; ",
                       folder.starts_with("~/") ? "only a shell expands ~, so give the full path"
                                                : "create it first");
    }
    throw bad_file(target.name, "cannot be written in the folder '", folder,
                   "': ", system_message(), "; choose another");
}

std::string temporary_folder() {
    const std::string folder = text_or_empty(std::getenv("TMPDIR"));
    return folder.empty() ? "/tmp/" : folder + '/';
}

/// Tries names until `create` succeeds with one.
template <class Create>
std::string create_hidden(const std::string& folder, const std::string& name, Create create) {
    static std::atomic<uint64_t> counter;
    for (;;) {
        std::string path = cat(folder, ".clweave-", getpid(), '-', counter++, ".tmp");
        if (create(path.c_str())) {
            return path;
        }
        if (errno != EEXIST) {
            throw system_failure(cat("make a temporary file in '", folder, "' for"), name);
        }
    }
}

} // namespace

Target::Target(const std::string& given, bool is_live)
    : name(given == "-" ? "standard output" : given), path(follow_links(given)),
      inherited(inherited_descriptor(path)) {
    if (path.empty()) {
        throw invalid("the path is empty; name a file").at("path");
    }
    if (inherited >= 0) {
        kind = Kind::stream;
        return;
    }
    struct stat status {};
    const bool exists = stat(path.c_str(), &status) == 0;
    if (exists ? access(path.c_str(), W_OK) != 0 : errno != ENOENT) {
        throw bad_file(name, "cannot be written: ", system_message(), "; choose another path");
    }
    if (exists && S_ISDIR(status.st_mode)) {
        throw bad_file(name, "is a folder; name a file in it");
    }
    if (exists && !S_ISREG(status.st_mode)) {
        kind = is_null_device(status) ? Kind::null : Kind::stream;
        return;
    }
    if (!exists || !is_live) {
        require_writable_folder(*this);
    }
}

File Target::open_in_place() const {
    if (inherited >= 0) {
        std::fflush(stdout);
        return File::duplicate(inherited, name);
    }
    return {open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), name, "open"};
}

Draft::Draft(Target target)
    : target_(std::move(target)),
      folder_(target_.kind == Target::Kind::file ? folder_of(target_.path) : temporary_folder()) {
    // Only a new file is open to all that the umask allows; `finish` gives others their old mode.
    const mode_t mode =
        access(target_.path.c_str(), F_OK) == 0 || target_.inherited >= 0 ? 0600 : 0666;
    file_ = File(open(folder_.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode), target_.name);
    path_ = file_.path();
    if (file_.is_open() && access(path_.c_str(), W_OK) == 0) {
        return;
    }
    path_ = hidden_name_ = create_hidden(folder_, target_.name, [&](const char* path) {
        const int descriptor = open(path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
        if (descriptor >= 0) {
            file_ = File(descriptor, target_.name);
        }
        return descriptor >= 0;
    });
}

Draft::~Draft() {
    if (!hidden_name_.empty()) {
        unlink(hidden_name_.c_str());
    }
}

// They are not deleted, since nothing here tells whether a run on another host still lives.
void Draft::warn_of_abandoned(const Stage& stage) const {
    namespace fs = std::filesystem;
    static std::mutex mutex;
    static std::set<std::string> searched;
    const std::lock_guard lock(mutex);
    if (hidden_name_.empty() || !searched.insert(folder_).second) {
        return;
    }
    const auto yesterday = fs::file_time_type::clock::now() - std::chrono::days(1);
    std::error_code error;
    for (const auto& entry : fs::directory_iterator(folder_, error)) {
        if (entry.path().filename().string().starts_with(".clweave-") &&
            entry.path().extension() == ".tmp" && entry.last_write_time(error) < yesterday &&
            !error) {
            stage.warn("the draft '", entry.path().string(),
                       "' has not changed for a day; delete it unless its run is still going");
        }
    }
}

void Draft::take_hidden_name() {
    if (hidden_name_.empty()) {
        hidden_name_ = create_hidden(folder_, target_.name, [&](const char* path) {
            return linkat(AT_FDCWD, path_.c_str(), AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
        });
    }
}

std::string Draft::shared_path(bool for_all_hosts) {
    if (for_all_hosts) {
        take_hidden_name();
    }
    return hidden_name_.empty() ? cat("/proc/", getpid(), "/fd/", file_.descriptor())
                                : hidden_name_;
}

void Draft::finish() {
    if (target_.kind != Target::Kind::file) {
        return;
    }
    // File systems without modes, such as FAT, refuse to change them.
    struct stat old {};
    if (stat(target_.path.c_str(), &old) == 0 &&
        fchmod(file_.descriptor(), old.st_mode & 0777) != 0 && errno != EPERM && errno != ENOTSUP) {
        throw system_failure("keep the permissions of", target_.name);
    }
    take_hidden_name();
    file_.close();
}

void Draft::commit(bool may_undo) {
    if (target_.kind != Target::Kind::file) {
        copy_to_stream();
        return;
    }
    if (may_undo && renameat2(AT_FDCWD, hidden_name_.c_str(), AT_FDCWD, target_.path.c_str(),
                              RENAME_EXCHANGE) == 0) {
        return;
    }
    was_absent_ = may_undo && errno == ENOENT;
    if (std::rename(hidden_name_.c_str(), target_.path.c_str()) != 0) {
        throw system_failure("replace", target_.name);
    }
    hidden_name_.clear();
}

void Draft::undo() const {
    if (was_absent_) {
        unlink(target_.path.c_str());
    } else if (target_.kind == Target::Kind::file && !hidden_name_.empty()) {
        std::rename(hidden_name_.c_str(), target_.path.c_str());
    }
}

void Draft::copy_to_stream() const {
    constexpr int64_t block = 1 << 20;
    File stream = target_.open_in_place();
    for (int64_t offset = 0, size = file_.size(); offset < size; offset += block) {
        stream.write(File::onward, file_.peek(offset, block));
    }
    stream.close();
}

} // namespace clweave::io
