#include "checkpoint/checkpoint.hpp"

#include "core/messages.hpp"
#include "core/store.hpp"
#include "core/system.hpp"

#include <filesystem>

#include <fcntl.h>
#include <fmt/core.h>

namespace clweave {

Checkpoint::Checkpoint(std::string folder, JournalHeader header)
    : folder_(std::move(folder)), header_(std::move(header)), synced_at_(now_ms()) {
    if (!make_folders(folder_)) {
        throw invalid("--checkpoint: cannot make the folder ", folder_, ": ", std::strerror(errno));
    }
    lock_.emplace(folder_);
    for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
        const std::string stem = entry.path().stem();
        if (entry.path().extension() == ".chunks" && stem.size() == 6 &&
            stem.find_first_not_of("0123456789") == std::string::npos) {
            paths_.push_back(entry.path());
            last_number_ = std::max<int64_t>(last_number_, std::stoi(stem));
        } else if (entry.path().extension() == ".loop" && stem.size() == digest("").size()) {
            loop_paths_.insert(loop_path(stem));
        }
    }
    std::ranges::sort(paths_);
    for (const std::string& path : paths_) {
        for (JournalRecord& record : adopt(path)) {
            found_[record.key] = std::move(record.pieces);
        }
    }
    for (const std::string& path : loop_paths_) {
        loops_[path] = adopt(path);
    }
    // Each file stays open, so a job that resumes many times must not start small ones each time.
    saved_ = std::ssize(found_);
}

Checkpoint::~Checkpoint() {
    try {
        if (writer_) {
            writer_->sync();
        }
    } catch (const Error& error) {
        warn(error.what());
    }
}

Error Checkpoint::refusal(const std::string& why) const {
    return invalid("the checkpoint in ", folder_, ' ', why,
                   "; name another folder, or delete this one to start again");
}

std::vector<JournalRecord> Checkpoint::adopt(const std::string& path) {
    JournalContents contents = read_journal(std::make_shared<DataFile>(path, O_RDONLY));
    if (contents.version > journal_version) {
        throw refusal(cat("has format ", contents.version, ", and this clweave reads up to ",
                          journal_version));
    }
    if (contents.is_damaged) {
        warn(cat("the checkpoint ", path, " is damaged after ", contents.records.size(),
                 " chunks; falling back on those before, and computing the rest again"));
    }
    if (!contents.header) {
        return {};
    }
    for (const auto& [what, own] : header_.identity) {
        if (contents.header->identity[what] != own) {
            throw refusal(cat("is from another job, with a different ", what));
        }
    }
    const auto require_same = [&](const std::string& plugin, bool is_same) {
        if (!is_same) {
            throw refusal(
                cat("is from another job, with a different build of the plugin '", plugin, "'"));
        }
    };
    for (const auto& [name, code] : contents.header->plugins) {
        require_same(name, header_.plugins[name] == code);
    }
    // A job that loads without a service has no need of it.
    for (const auto& [name, code] : header_.services) {
        require_same(name, contents.header->services.emplace(name, code).first->second == code);
    }
    header_.settings = contents.header->settings;
    for (JournalRecord& record : contents.records) {
        tunings_[record.device].merge(record.tunings);
    }
    return std::move(contents.records);
}

int64_t Checkpoint::setting(const std::string& name, std::optional<int64_t> fallback) const {
    const auto found = header_.settings.find(name);
    if (found == header_.settings.end() && fallback) {
        return *fallback;
    }
    if (found == header_.settings.end() || found->second < 0) {
        throw refusal(cat("lacks the setting '", name, "'"));
    }
    return found->second;
}

void Checkpoint::check_tunings(
    const std::string& device,
    const std::function<std::optional<std::string>(const std::string&)>& choice) const {
    const auto recorded = tunings_.find(device);
    for (const auto& [key, before] : recorded != tunings_.end() ? recorded->second : Choices()) {
        if (choice(key).value_or(before) != before) {
            throw refusal(cat("is from another job, with a different tuning of '", key, "'"));
        }
    }
}

std::string Checkpoint::loop_path(const std::string& identity) const {
    return cat(folder_, '/', identity, ".loop");
}

std::vector<JournalRecord> Checkpoint::loop_records(const std::string& identity) const {
    const auto found = loops_.find(loop_path(identity));
    return found != loops_.end() ? found->second : std::vector<JournalRecord>();
}

void Checkpoint::save_loop(const std::string& identity,
                           const std::function<void(JournalWriter&)>& write) {
    const std::string path = loop_path(identity);
    const std::string draft = path + ".draft";
    std::remove(draft.c_str());
    try {
        JournalWriter writer(draft, header_);
        write(writer);
        writer.sync();
        if (std::rename(draft.c_str(), path.c_str()) != 0) {
            throw failure("cannot write ", path, ": ", std::strerror(errno));
        }
    } catch (const Error&) {
        std::remove(draft.c_str());
        throw;
    }
    loop_paths_.insert(path);
}

std::vector<SavedPiece> Checkpoint::save(JournalRecord record,
                                         const std::vector<const std::byte*>& data) {
    check_tunings(record.device, [&](const std::string& key) {
        const auto found = record.tunings.find(key);
        return found != record.tunings.end() ? std::optional(found->second) : std::nullopt;
    });
    const std::lock_guard lock(mutex_);
    // Damage costs the rest of a file, so each holds a fifth of the chunks at most.
    if (saved_++ == next_file_at_ || !writer_) {
        next_file_at_ = saved_ + std::max<int64_t>(saved_ / 4, 3);
        paths_.push_back(fmt::format("{}/{:06}.chunks", folder_, ++last_number_));
        writer_.emplace(paths_.back(), header_);
    }
    try {
        writer_->append(record, data);
    } catch (const Error&) {
        writer_.reset();
        throw;
    }
    // A kill loses nothing that was written. Only a crash of the host loses what was not synced.
    constexpr double sync_ms = 5000;
    if (now_ms() > synced_at_ + sync_ms) {
        for (const std::string& path : paths_) {
            DataFile(path, O_RDONLY).sync();
        }
        DataFile(folder_, O_RDONLY | O_DIRECTORY).sync();
        synced_at_ = now_ms();
    }
    return std::move(record.pieces);
}

void Checkpoint::remove() {
    writer_.reset();
    for (const std::string& path : paths_) {
        std::remove(path.c_str());
    }
    for (const std::string& path : loop_paths_) {
        std::remove(path.c_str());
    }
    lock_.reset();
}

} // namespace clweave
