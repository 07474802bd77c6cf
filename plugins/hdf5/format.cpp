// Reading and writing HDF5 datasets by region.
#include "format.hpp"

#include "conventions.hpp"

#include <clweave/sdk/float16.hpp>
#include <clweave/sdk/suggest.hpp>

#include <cmath>
#include <filesystem>
#include <system_error>

namespace clweave::hdf5 {
namespace {

bool is_being_written(const LibraryError& error) {
    return error.cause.starts_with("file is already open for write") ||
           (error.cause.starts_with("unable to lock file") &&
            error.cause.find("temporarily unavailable") != std::string::npos);
}

template <class Calls> void while_reading(const std::string& name, const Calls& calls) {
    const Turn turn;
    try {
        calls();
    } catch (const LibraryError& error) {
        const auto mentions = [&](const char* words) {
            return error.cause.find(words) != std::string::npos;
        };
        throw invalid("'", name, "' ",
                      mentions("truncated file") ? "is cut off" : "cannot be read as HDF5", " (",
                      error.cause, ')',
                      is_being_written(error)
                          ? "; a program has it open for writing, or ended without closing it"
                      : mentions("is not registered")
                          ? "; install that filter's plugin, or set HDF5_PLUGIN_PATH to its folder"
                      : mentions("file signature not found") &&
                              (name.ends_with(".mat") || name.ends_with(".nc"))
                          ? "; remove 'format' to read it as its extension says"
                          : "")
            .at("path");
    }
}

template <class Calls> void while_writing(const std::string& name, const Calls& calls) {
    const Turn turn;
    try {
        calls();
    } catch (const LibraryError& error) {
        const int code = error.system_code;
        const bool is_full = code == ENOSPC || code == EDQUOT || code == EFBIG;
        throw failure("cannot write '", name, "': ",
                      is_full ? std::generic_category().message(code) +
                                    "; free some space, or write elsewhere"
                              : error.cause)
            .at("path");
    }
}

std::string without_root(const std::string& path) {
    return path.substr(std::min(path.find_first_not_of('/'), path.size()));
}

/// "a, b, c and 7 more"
std::string some_of(std::vector<std::string> names) {
    constexpr size_t most = 10;
    const size_t count = names.size();
    names.resize(std::min(count, most));
    return cat(join(names), count > most ? cat(" and ", count - most, " more") : "");
}

class Reader {
  public:
    explicit Reader(const FormatFile& source) : name_(source.name) {
        while_reading(name_, [&] {
            open_file(source.path);
            const std::string what =
                cat("the dataset '", open_dataset(source.stage), "' of '", name_, "'");
            require_numbers(dataset_, what);
            reading_ = reading_of(Id(H5Dget_type(dataset_)), what);
            if (const Dtype dtype = dtype_as_read(source.stage, name_, reading_.dtype);
                dtype != reading_.dtype) {
                reading_ = {dtype, make_type(dtype)};
            }
            type_ = {reading_.dtype, stored_shape(what)};
            if (may_grow_ && !source.stage.outputs.empty()) {
                keep_planned_shape(source.stage.output().shape);
            }
            type_.rate = source.stage.has("rate") ? 0 : stored_rate(dataset_);
            check_values(source.stage, dataset_, source.path, what);
            fill_ = DefaultFill(source.stage, dataset_, type_.dtype, what);
        });
    }

    [[nodiscard]] Contents contents() const { return {.type = type_, .may_grow = may_grow_}; }

    std::optional<int64_t> read(const Region& region, std::byte* data) {
        if (region.count() == 0) {
            return std::nullopt;
        }
        // Where a dataset has no fill value, the library leaves the parts that were never written.
        if (!is_complete_) {
            std::memset(data, 0, region.count() * size_of(type_.dtype));
        }
        while_reading(name_, [&] {
            checked(H5Dread(dataset_, reading_.type, make_space(region.shape),
                            select(dataset_, region), H5P_DEFAULT, data));
        });
        fill_.warn_if_among(data, region.count());
        if (type_.dtype == Dtype::boolean) {
            std::replace_if(
                data, data + region.count(), [](std::byte b) { return b > std::byte{1}; },
                std::byte{1});
        }
        return std::nullopt;
    }

  private:
    void open_file(const std::string& path) {
        try {
            file_ = Id(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
        } catch (const LibraryError& error) {
            const hid_t shared =
                H5Fopen(path.c_str(), H5F_ACC_RDONLY | H5F_ACC_SWMR_READ, H5P_DEFAULT);
            file_ = shared >= 0 ? Id(shared) : throw LibraryError(error);
        }
        // The first open succeeds too once another reader has the file in that mode.
        unsigned mode = 0;
        checked(H5Fget_intent(file_, &mode));
        may_grow_ = (mode & H5F_ACC_SWMR_READ) != 0;
    }

    /// Leaves out what the writer has appended since the job was planned.
    void keep_planned_shape(const Shape& planned) {
        for (size_t k = 1; k <= std::min(type_.rank(), planned.size()); ++k) {
            int64_t& length = type_.shape[type_.rank() - k];
            length = std::min(length, planned[planned.size() - k]);
        }
    }

    std::string open_dataset(const Stage& stage) {
        std::string path = stage.has("dataset") ? stage.text("dataset") : only_dataset();
        // With the default of 1 MiB, a larger chunk is unpacked again for each region that meets
        // it.
        constexpr size_t cache_bytes = 64 << 20;
        constexpr size_t cache_slots = 10007;
        const Id access(H5Pcreate(H5P_DATASET_ACCESS));
        checked(H5Pset_chunk_cache(access, cache_slots, cache_bytes, H5D_CHUNK_CACHE_W0_DEFAULT));
        try {
            dataset_ = Id(H5Dopen2(file_, path.c_str(), access));
        } catch (const LibraryError&) {
            const auto names = dataset_names(file_);
            if (std::ranges::count(names, without_root(path)) > 0) {
                throw;
            }
            const std::string hint = suggest(without_root(path), names);
            throw invalid("'", name_, "' has no dataset '", path, "'",
                          hint.ends_with('?') || names.empty() ? hint
                                                               : "; choose from " + some_of(names))
                .at("dataset");
        }
        H5D_fill_time_t fill_time{};
        const Id creation(H5Dget_create_plist(dataset_));
        provide_filters(creation);
        checked(H5Pget_fill_time(creation, &fill_time));
        is_complete_ = fill_time != H5D_FILL_TIME_NEVER;
        return path;
    }

    [[nodiscard]] std::string only_dataset() const {
        const auto names = dataset_names(file_);
        if (names.size() != 1) {
            throw invalid("'", name_, "' has ", names.size(), " datasets; ",
                          names.empty() ? "check the program that wrote it"
                                        : "set 'dataset' to one of " + some_of(names))
                .at("path");
        }
        return names.front();
    }

    [[nodiscard]] Shape stored_shape(const std::string& what) const {
        const Id space(H5Dget_space(dataset_));
        std::vector<hsize_t> lengths(checked(H5Sget_simple_extent_ndims(space)));
        checked(H5Sget_simple_extent_dims(space, lengths.data(), nullptr));
        if (H5Sget_simple_extent_type(space) == H5S_NULL || lengths.size() > CLW_MAX_RANK ||
            std::ranges::any_of(lengths, [](hsize_t n) { return n > INT64_MAX; })) {
            throw invalid(what, " is not an array of at most 8 axes; reshape it before saving it")
                .at("path");
        }
        return {lengths.begin(), lengths.end()};
    }

    std::string name_;
    Id file_;
    Id dataset_;
    Reading reading_{};
    ArrayType type_;
    DefaultFill fill_;
    bool is_complete_ = true;
    bool may_grow_ = false;
};

std::vector<std::string> output_names(const Stage& stage) {
    const Value given = stage.has("dataset") ? stage.value("dataset") : Value("data");
    std::vector<std::string> names;
    for (const Value& item : given.is_list() ? given.items : std::vector<Value>(1, given)) {
        names.push_back(without_root(item.text));
    }
    const auto is_bad = [&](const std::string& name) {
        const std::string path = cat('/', name, '/');
        const auto clashes = [&](const std::string& other) {
            return (other + '/').starts_with(name + '/');
        };
        return path.find("//") != path.npos || path.find("/./") != path.npos ||
               std::ranges::count_if(names, clashes) > 1;
    };
    if (names.size() != stage.inputs.size() || std::ranges::any_of(names, is_bad)) {
        throw invalid("each input needs a name of its own; set 'dataset' to ",
                      stage.inputs.size() == 1 ? "one, such as group/power"
                                               : cat("a list of ", stage.inputs.size()))
            .at(stage.has("dataset") ? "dataset" : "in");
    }
    return names;
}

/// An output replaces its file, where people expect HDF5 to add to it.
void require_nothing_lost(const std::string& path, const std::vector<std::string>& written) {
    std::vector<std::string> others;
    const Turn turn;
    try {
        if (std::filesystem::is_regular_file(path)) {
            others = dataset_names(Id(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT)));
        }
    } catch (const LibraryError& error) {
        if (error.cause.starts_with("file signature not found")) {
            return; // not HDF5, so it is replaced as any file would be
        }
        throw invalid("'", path, "' may have other datasets, which replacing it would lose, but ",
                      is_being_written(error)
                          ? "a program has it open for writing, or ended without closing it"
                          : "it cannot be opened",
                      " (", error.cause, "); write to another file, or remove this one first")
            .at("path");
    }
    std::erase_if(others, [&](const auto& name) { return std::ranges::count(written, name) > 0; });
    if (!others.empty()) {
        throw invalid("'", path,
                      "' has other datasets, which replacing it would lose: ", some_of(others),
                      "; write to another file, or remove this one first")
            .at("path");
    }
}

class Writer : public Sink {
  public:
    static void check(const FormatFile& file) {
        require_nothing_lost(file.name, output_names(file.stage));
    }

    explicit Writer(const FormatFile& target)
        : name_(target.name), names_(output_names(target.stage)) {
        int64_t bytes = 0;
        for (const ArrayType& input : target.stage.inputs) {
            bytes += std::min(input.bytes(), INT64_MAX - bytes);
        }
        target.require_room(bytes);
        while_writing(name_, [&] {
            // The default driver resolves the path, which fails while the draft has no name.
            const Id access(H5Pcreate(H5P_FILE_ACCESS));
            checked(H5Pset_fapl_stdio(access));
            file_ = Id(H5Fcreate(target.path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
            for (const std::string& name : names_) {
                add_dataset(name, target.stage.input(datasets_.size()));
            }
        });
    }

    void write(const std::vector<Block>& inputs) override {
        while_writing(name_, [&] {
            for (size_t k = 0; k < inputs.size(); ++k) {
                if (const Region& region = inputs[k].region; region.count() > 0) {
                    checked(H5Dwrite(datasets_[k], Id(H5Dget_type(datasets_[k])),
                                     make_space(region.shape), select(datasets_[k], region),
                                     H5P_DEFAULT, inputs[k].data));
                }
            }
        });
    }

    void finish() override {
        while_writing(name_, [&] {
            for (Id& dataset : datasets_) {
                dataset.close();
            }
            file_.close();
        });
        // Another program may have taken up the old file during the run.
        require_nothing_lost(name_, names_);
    }

  private:
    void add_dataset(const std::string& name, const ArrayType& type) {
        const Id links(H5Pcreate(H5P_LINK_CREATE));
        checked(H5Pset_create_intermediate_group(links, 1));
        checked(H5Pset_char_encoding(links, H5T_CSET_UTF8));
        // Without times, the same result gives the same bytes.
        const Id creation(H5Pcreate(H5P_DATASET_CREATE));
        checked(H5Pset_obj_track_times(creation, false));
        const Id& dataset = datasets_.emplace_back(
            H5Dcreate2(file_, name.c_str(), make_type(type.dtype), make_space(type.shape), links,
                       creation, H5P_DEFAULT));
        if (type.rank() > 0 && type.axes.back().unit == "s") {
            const double step = std::abs(type.axes.back().step);
            const double rate = type.rate != 0 && 1 / type.rate == step ? type.rate : 1 / step;
            const Id attribute(H5Acreate2(dataset, "rate", H5T_IEEE_F64LE, make_space({}),
                                          H5P_DEFAULT, H5P_DEFAULT));
            checked(H5Awrite(attribute, H5T_NATIVE_DOUBLE, &rate));
        }
    }

    std::string name_;
    std::vector<std::string> names_; ///< of the datasets
    Id file_;
    std::vector<Id> datasets_;
};

constexpr clw_format format = with_writer<Writer>(with_reader<Reader>(description));

} // namespace
} // namespace clweave::hdf5

const clw_format* clweave_hdf5_format(const clw_host* host, pthread_mutex_t* mutex) {
    clweave::hdf5::Turn::use(mutex);
    clweave::detail::host = host;
    return &clweave::hdf5::format;
}
