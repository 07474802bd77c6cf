#include "archive.hpp"

#include "../common/cache.hpp"
#include "../common/numbers.hpp"
#include "../common/shared_library.hpp"

#include <archive.h>
#include <archive_entry.h>

namespace clweave::io {
namespace {

struct Libarchive : SharedLibrary {
    using SharedLibrary::SharedLibrary;
    CLWEAVE_IMPORT(archive_read_new);
    CLWEAVE_IMPORT(archive_read_support_format_tar);
    CLWEAVE_IMPORT(archive_read_support_format_zip_seekable);
    CLWEAVE_IMPORT(archive_read_support_filter_gzip);
    CLWEAVE_IMPORT(archive_read_support_filter_xz);
    CLWEAVE_IMPORT(archive_read_open_filename);
    CLWEAVE_IMPORT(archive_read_next_header);
    CLWEAVE_IMPORT(archive_read_data);
    CLWEAVE_IMPORT(archive_write_new);
    CLWEAVE_IMPORT(archive_write_set_format_pax_restricted);
    CLWEAVE_IMPORT(archive_write_open_fd);
    CLWEAVE_IMPORT(archive_write_header);
    CLWEAVE_IMPORT(archive_write_data);
    CLWEAVE_IMPORT(archive_write_close);
    CLWEAVE_IMPORT(archive_free);
    CLWEAVE_IMPORT(archive_errno);
    CLWEAVE_IMPORT(archive_error_string);
    CLWEAVE_IMPORT(archive_format);
    CLWEAVE_IMPORT(archive_format_name);
    CLWEAVE_IMPORT(archive_filter_code);
    CLWEAVE_IMPORT(archive_filter_bytes);
    CLWEAVE_IMPORT(archive_entry_new);
    CLWEAVE_IMPORT(archive_entry_free);
    CLWEAVE_IMPORT(archive_entry_pathname);
    CLWEAVE_IMPORT(archive_entry_filetype);
    CLWEAVE_IMPORT(archive_entry_size);
    CLWEAVE_IMPORT(archive_entry_sparse_count);
    CLWEAVE_IMPORT(archive_entry_set_pathname);
    CLWEAVE_IMPORT(archive_entry_set_mode);
    CLWEAVE_IMPORT(archive_entry_set_size);
};

const Libarchive& libarchive() {
    static const Libarchive library(CLWEAVE_LIBARCHIVE);
    return library;
}

constexpr int64_t archive_block = 1 << 18;

/// One pass through an archive's entries.
class ArchivePass {
  public:
    explicit ArchivePass(const File& file)
        : file_(file), archive_(lib_.archive_read_new(), lib_.archive_free) {
        checked(lib_.archive_read_support_format_tar(archive_.get()));
        checked(lib_.archive_read_support_format_zip_seekable(archive_.get()));
        checked(lib_.archive_read_support_filter_gzip(archive_.get()));
        checked(lib_.archive_read_support_filter_xz(archive_.get()));
        checked(lib_.archive_read_open_filename(archive_.get(), file.path().c_str(), 1 << 16));
    }

    ArchivePass(const File& file, const Member& member) : ArchivePass(file) {
        while (count_ <= member.index && next()) {
        }
    }

    /// An entry that is no regular file has no name.
    std::optional<Member> next() {
        archive* from = archive_.get();
        archive_entry* entry = nullptr;
        const int status = lib_.archive_read_next_header(from, &entry);
        // A warning is about a name's encoding.
        if (status != ARCHIVE_WARN && checked(status) == ARCHIVE_EOF) {
            return std::nullopt;
        }
        const bool is_zip = lib_.archive_format(from) == ARCHIVE_FORMAT_ZIP;
        const bool is_plain =
            lib_.archive_filter_code(from, 0) == ARCHIVE_FILTER_NONE &&
            lib_.archive_entry_sparse_count(entry) == 0 &&
            (!is_zip || text_or_empty(lib_.archive_format_name(from)).ends_with("(uncompressed)"));
        const bool is_file = lib_.archive_entry_filetype(entry) == AE_IFREG;
        return Member{is_file ? text_or_empty(lib_.archive_entry_pathname(entry)) : "",
                      lib_.archive_entry_size(entry), count_++,
                      is_plain ? std::optional(lib_.archive_filter_bytes(from, -1)) : std::nullopt,
                      is_zip};
    }

    /// Fewer than `bytes` only at the entry's end.
    std::string read(int64_t bytes) {
        std::string data(bytes, '\0');
        data.resize(checked(lib_.archive_read_data(archive_.get(), data.data(), bytes)));
        return data;
    }

  private:
    int64_t checked(int64_t result) const {
        if (result < 0) {
            throw bad_file(file_.name(), "cannot be read as a zip or tar archive: ",
                           printable(text_or_empty(lib_.archive_error_string(archive_.get()))));
        }
        return result;
    }

    const Libarchive& lib_ = libarchive();
    Utf8Locale locale_; ///< to which the library converts names
    const File& file_;
    std::unique_ptr<archive, int (*)(archive*)> archive_;
    size_t count_ = 0;
};

} // namespace

struct Archive::Listing {
    std::vector<Member> members;

    [[nodiscard]] size_t bytes() const { return members.size() * 2 * sizeof(Member); }
};

Archive::Archive(const FormatFile& source)
    : file_(std::make_shared<File>(File::for_reading(source.path, source.name))) {
    listing_ = remembered<Listing>(file_->identity(), [&] {
        Listing listing;
        ArchivePass pass(*file_);
        while (auto member = pass.next()) {
            if (member->offset && member->bytes > file_->size() - *member->offset) {
                throw bad_file(source.name, "is cut off within ", in_quotes(member->name));
            }
            listing.members.push_back(std::move(*member));
        }
        return listing;
    });
}

std::vector<Entry> Archive::entries(std::string_view ending) const {
    std::vector<Entry> found;
    for (const Member& member : listing_->members) {
        // macOS keeps a file's attributes in a twin whose name begins with "._".
        if (lower_case(member.name).ends_with(ending) &&
            !member.name.substr(member.name.rfind('/') + 1).starts_with("._")) {
            found.emplace_back(file_, member);
        }
    }
    return found;
}

Entry Archive::choose(const FormatFile& source, std::string_view ending) const {
    const std::vector<Entry> found = entries(ending);
    std::vector<std::string> names;
    for (const Entry& entry : found) {
        const std::string& path = entry.member().name;
        const std::string name = path.substr(0, path.size() - ending.size());
        const std::string base = name.substr(name.rfind('/') + 1);
        // SigMF gives each recording a folder, which `dataset` may leave out.
        const bool is_short =
            ending != ".npy" && source.stage.has("dataset") && source.stage.text("dataset") == base;
        names.push_back(is_short ? base : name);
    }
    return found[choose_dataset(source, names)];
}

Entry::Entry(const std::string& path, const std::string& name)
    : file_(std::make_shared<File>(File::for_reading(path, name))), member_{path, file_->size(), 0,
                                                                            0, false},
      name_(name) {}

Entry::Entry(std::shared_ptr<const File> archive, Member member)
    : file_(std::move(archive)), member_(std::move(member)),
      name_(cat(file_->name(), '/', printable(member_.name))) {}

std::string Entry::peek(int64_t bytes) const {
    bytes = std::min(bytes, member_.bytes);
    std::string start =
        is_bare() ? file_->peek(*member_.offset, bytes) : ArchivePass(*file_, member_).read(bytes);
    if (std::ssize(start) < bytes) {
        throw bad_file(file_->name(), "is cut off within ", in_quotes(member_.name));
    }
    return start;
}

File Entry::unpack() const {
    File copy = member_.offset ? File::for_reading(file_->path(), file_->name())
                               : File::temporary(file_->name());
    ArchivePass pass(*file_, member_);
    int64_t done = 0;
    for (std::string block; done <= member_.bytes && !(block = pass.read(archive_block)).empty();
         done += std::ssize(block)) {
        if (!member_.offset) {
            copy.write(done, block);
        }
    }
    if (done != member_.bytes) {
        throw bad_file(file_->name(), "is damaged: ", in_quotes(member_.name), " has ",
                       done < member_.bytes ? "fewer" : "more", " than the ", member_.bytes,
                       " bytes that its header states");
    }
    return copy;
}

void Entry::read(Packed packed, const Region& region, std::byte* data) {
    if (!unpacked_) {
        unpacked_ = is_bare() ? file_
                              : shared<File>(cat(member_.index, ' ', file_->identity()),
                                             [&] { return unpack(); });
    }
    packed.offset += member_.offset.value_or(0);
    packed.read(*unpacked_, region, data);
}

void write_tar(const File& target,
               const std::vector<std::pair<std::string, const File*>>& members) {
    const Libarchive& lib = libarchive();
    const Utf8Locale locale;
    const std::unique_ptr<archive, int (*)(archive*)> tar(lib.archive_write_new(),
                                                          lib.archive_free);
    const auto check = [&](int64_t result) {
        if (result < 0 && result != ARCHIVE_WARN) {
            errno = lib.archive_errno(tar.get());
            throw system_failure("write", target.name());
        }
    };
    check(lib.archive_write_set_format_pax_restricted(tar.get()));
    check(lib.archive_write_open_fd(tar.get(), target.descriptor()));
    for (const auto& [name, file] : members) {
        const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(
            lib.archive_entry_new(), lib.archive_entry_free);
        lib.archive_entry_set_pathname(entry.get(), name.c_str());
        lib.archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
        lib.archive_entry_set_size(entry.get(), file->size());
        check(lib.archive_write_header(tar.get(), entry.get()));
        for (int64_t at = 0; at < file->size(); at += archive_block) {
            const std::string block = file->peek(at, archive_block);
            check(lib.archive_write_data(tar.get(), block.data(), block.size()));
        }
    }
    check(lib.archive_write_close(tar.get()));
}

} // namespace clweave::io
