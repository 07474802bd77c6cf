// `read`: finds the files, asks their formats what they hold, and stacks them.
#include "../common/file.hpp"
#include "operations.hpp"

#include <clweave/sdk/samples.hpp>
#include <clweave/sdk/suggest.hpp>

#include <filesystem>
#include <map>

#include <glob.h>
#include <sys/stat.h>

namespace clweave::io {
namespace {

std::vector<std::string> matches(const std::string& pattern) {
    glob_t found{};
    const std::unique_ptr<glob_t, void (*)(glob_t*)> guard(&found, globfree);
    const auto is_fatal = [](const char*, int code) {
        return int{code != ENOENT && code != ENOTDIR};
    };
    const int status = glob(pattern.c_str(), GLOB_NOSORT, is_fatal, &found);
    if (status != 0 && status != GLOB_NOMATCH) {
        throw bad_file(pattern, "leads through a folder that cannot be listed");
    }
    // glob's own order depends on the locale.
    std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    std::ranges::sort(paths);
    return paths;
}

bool is_glob(const std::string& path) {
    struct stat status {};
    return path.find_first_of("*?[") != std::string::npos && lstat(path.c_str(), &status) != 0;
}

std::string missing_file_hint(const std::string& path) {
    if (path.starts_with("~/")) {
        return "; only a shell expands ~, so give the full path";
    }
    if (path.starts_with("\u201c") || path.starts_with("\u2018")) {
        return "; replace the curly quotes with straight ones";
    }
    const std::string folder = path.substr(0, path.rfind('/') + 1);
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder + '.', ignored)) {
        const std::string other = entry.path().filename();
        if (edit_distance(path.substr(folder.size()), other) <= 1) {
            return cat("; did you mean '", folder, other, "'?");
        }
    }
    return path.starts_with('/') ? "; check the path"
                                 : "; a relative path starts at the working directory, and "
                                   "$pipeline_dir is the pipeline's folder";
}

/// Whether the path is a pipe or a device. Refuses what cannot be read at all.
bool is_stream(const std::string& path) {
    if (path == "-") {
        return true;
    }
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) {
        throw errno == ENOENT ? bad_file(path, "does not exist", missing_file_hint(path))
                              : bad_file(path, "cannot be opened: ", system_message());
    }
    if (S_ISDIR(status.st_mode)) {
        throw bad_file(path, "is a folder; name a file in it, or use a glob such as *.npy");
    }
    return !S_ISREG(status.st_mode);
}

/// One file and its format.
class Input : public Source {
  public:
    Input(const Stage& stage, std::string path, bool keep_integers)
        : stage_(stage.raw), path_(std::move(path)), watch_(path_), is_stream_(is_stream(path_)),
          keep_integers_(keep_integers), format_(choose_format(stage, path_, Direction::read)),
          state_(nullptr, format_.close_reader) {
        if (is_stream_ && (format_.flags & CLW_FORMAT_STREAMS) == 0) {
            throw bad_file(path_, "is a pipe or a device, from which ", format_.name,
                           " cannot be read; save it to a file, or send raw samples");
        }
        contents_ = describe(format_.probe);
    }

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] const Contents& contents() const { return contents_; }
    [[nodiscard]] Access access() const override { return contents_.access; }

    /// Readies it to be read as the stage's output, or as one of the files in a `stack`.
    void open(const ArrayType& output, const Shape& stack = {}) {
        ArrayType type = contents_.type;
        type.shape.insert(type.shape.begin(), stack.begin(), stack.end());
        require_unchanged(type, output);
        const Contents now = describe([&](const clw_file* file, clw_contents* contents) {
            void* opened = nullptr;
            const clw_status status = format_.open_reader(file, contents, &opened);
            state_.reset(status == CLW_OK ? opened : nullptr);
            return status;
        });
        require_unchanged(now.type, contents_.type);
    }

    std::optional<int64_t> read(const Region& region, std::byte* data) override {
        const clw_region c = to_c(region);
        int64_t rows = c.shape[0];
        const clw_status status = format_.read_region(state_.get(), &c, data, &rows);
        if (!is_stream_ && !contents_.may_grow) {
            watch_.require_unchanged();
        }
        detail::check(status);
        return contents_.type.known() ? std::nullopt : std::optional(rows);
    }

    void read_arrived(const Region& region, std::byte* data, Arrival& arrival) override {
        if (!is_stream_ || format_.read_arrived == nullptr) {
            return Source::read_arrived(region, data, arrival);
        }
        const clw_region c = to_c(region);
        detail::check(format_.read_arrived(state_.get(), &c, data, &arrival));
    }

  private:
    void require_unchanged(const ArrayType& now, const ArrayType& before) const {
        if (now.dtype != before.dtype || (now.known() && now.shape != before.shape)) {
            throw failure("'", path_, "' changed from ", before, " to ", now, " during the run")
                .at("path");
        }
    }

    template <class Call> [[nodiscard]] Contents describe(const Call& call) const {
        const char* name = path_ == "-" ? "standard input" : path_.c_str();
        const clw_file file{sizeof file, stage_, name, path_.c_str(), is_stream_, keep_integers_};
        return contents_of(file, call);
    }

    const clw_stage* stage_;
    std::string path_;
    FileWatch watch_;
    bool is_stream_;
    bool keep_integers_;
    clw_format format_;
    Contents contents_;
    std::unique_ptr<void, void (*)(void*)> state_;
};

std::vector<std::string> find_paths(const Stage& stage) {
    const std::string& path = stage.text("path");
    std::vector<std::string> paths = is_glob(path) ? matches(path) : std::vector{path};
    if (paths.empty()) {
        throw bad_file(path, "matches no file; check the folder and the pattern");
    }
    return paths;
}

std::vector<Input> find_inputs(const Stage& stage, bool keep_integers) {
    std::vector<Input> inputs;
    for (const std::string& path : find_paths(stage)) {
        inputs.emplace_back(stage, path, keep_integers);
    }
    return inputs;
}

/// Has one file open at a time, and looks only at those that it is asked for.
class GlobSource : public Source {
  public:
    GlobSource(const Stage& stage, bool keep_integers)
        : stage_(stage), keep_integers_(keep_integers), paths_(find_paths(stage)),
          input_(open(paths_.front())) {}

    [[nodiscard]] Access access() const override { return input_.access(); }

    std::optional<int64_t> read(const Region& region, std::byte* data) override {
        const Region part{without_first(region.start), without_first(region.shape)};
        const int64_t bytes = part.count() * size_of(stage_.output().dtype);
        for (int64_t k = 0; k < region.shape[0]; ++k) {
            if (const std::string& path = paths_[region.start[0] + k]; path != input_.path()) {
                watches_.try_emplace(input_.path(), input_.path());
                input_ = open(path);
            }
            input_.read(part, data + k * bytes);
        }
        return std::nullopt;
    }

  private:
    [[nodiscard]] Input open(const std::string& path) const {
        Input input(stage_, path, keep_integers_);
        input.open(stage_.output(), {std::ssize(paths_)});
        return input;
    }

    Stage stage_;
    bool keep_integers_;
    std::vector<std::string> paths_;
    std::map<std::string, FileWatch> watches_; ///< of the files that it has left
    Input input_;
};

} // namespace

ArrayType infer_read(const Stage& stage, bool keep_integers) {
    const auto inputs = find_inputs(stage, keep_integers);
    const std::string& first_path = inputs.front().path();
    const Contents& first = inputs.front().contents();
    if (!is_glob(stage.text("path"))) {
        return timed_type(stage, first, std::nullopt);
    }
    ArrayType type = timed_type(stage, first, std::ssize(inputs));
    for (const Input& input : inputs) {
        const ArrayType& stored = input.contents().type;
        if (!stored.known()) {
            throw bad_file(input.path(), "is a stream, which a glob cannot stack; read it alone");
        }
        if (stored.dtype != first.type.dtype || stored.shape != first.type.shape) {
            throw bad_file(input.path(), "holds ", stored, ", but '", first_path, "' holds ",
                           first.type, "; narrow the glob, or run each file alone with --each");
        }
        const ArrayType own = timed_type(stage, input.contents(), std::ssize(inputs));
        if (input.access() != first.access) {
            throw bad_file(input.path(), "cannot be read in the same way as '", first_path,
                           "'; narrow the glob to one format");
        }
        if (own.rate != type.rate) {
            throw bad_file(input.path(), "has the rate ", own.rate, ", but '", first_path, "' has ",
                           type.rate, "; narrow the glob, or set 'rate' for all");
        }
        if (own.axes != type.axes) {
            throw bad_file(input.path(), "has another centre frequency or sample axis than '",
                           first_path, "'; narrow the glob, or set 'centre' for all, such as 0");
        }
    }
    return type;
}

std::unique_ptr<Source> open_read(const Stage& stage, bool keep_integers) {
    if (is_glob(stage.text("path"))) {
        return std::make_unique<GlobSource>(stage, keep_integers);
    }
    auto input = std::make_unique<Input>(stage, stage.text("path"), keep_integers);
    input->open(stage.output());
    return input;
}

AxisOrder order_of_read(const Stage& stage) {
    AxisOrder order = Input(stage, find_paths(stage).front(), false).contents().order;
    if (is_glob(stage.text("path"))) {
        std::ranges::for_each(order, [](int32_t& axis) { ++axis; });
        order.insert(order.begin(), 0);
    }
    return order;
}

void expand_read(const Stage& stage, Subgraph& graph) {
    const auto inputs = find_inputs(stage, true);
    const Contents& first = inputs.front().contents();
    const auto is_alike = [&](const Input& input) {
        const Contents& own = input.contents();
        return own.full_scale == first.full_scale && own.zero == first.zero &&
               own.is_paired == first.is_paired && own.type.dtype == first.type.dtype;
    };
    if (first.full_scale != 0 && std::ranges::all_of(inputs, is_alike)) {
        const Array stored = graph.add("read_integers", {}, stage.options);
        graph.output(add_scaling(graph, stored, first, real_of(stage.output().dtype)));
    }
}

} // namespace clweave::io
