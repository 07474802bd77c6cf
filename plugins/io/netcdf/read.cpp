// netCDF, classic and 4, through libnetcdf.
#include "../common/cache.hpp"
#include "../common/datasets.hpp"
#include "../common/formats.hpp"
#include "meaning.hpp"

#include <cstring>
#include <filesystem>

#include <sys/mman.h>
#include <unistd.h>

namespace clweave::io {
namespace {

void list_variables(int group, const std::string& folder, const std::string& file,
                    std::vector<NetcdfVariable>& variables) {
    const Libnetcdf& lib = libnetcdf();
    std::array<char, NC_MAX_NAME + 1> name{};
    int count = 0;
    check_netcdf(lib.nc_inq_nvars(group, &count), file);
    for (int id = 0; id < count; ++id) {
        nc_type type = NC_NAT;
        int rank = 0;
        check_netcdf(lib.nc_inq_var(group, id, name.data(), &type, &rank, nullptr, nullptr), file);
        std::vector<int> dimensions(rank);
        check_netcdf(
            lib.nc_inq_var(group, id, nullptr, nullptr, nullptr, dimensions.data(), nullptr), file);
        if (nc_type base = NC_NAT, kind = 0; type > NC_STRING) {
            check_netcdf(lib.nc_inq_user_type(group, type, nullptr, nullptr, &base, nullptr, &kind),
                         file);
            type = kind == NC_ENUM ? base : type;
        }
        NetcdfVariable variable{folder + name.data(), group, id, netcdf_dtype(type)};
        for (const int dimension : dimensions) {
            size_t length = 0;
            check_netcdf(lib.nc_inq_dim(group, dimension, name.data(), &length), file);
            variable.shape.push_back(static_cast<int64_t>(std::min<size_t>(length, INT64_MAX)));
            variable.is_coordinate = rank == 1 && variable.name == folder + name.data();
        }
        variables.push_back(std::move(variable));
    }
    check_netcdf(lib.nc_inq_grps(group, &count, nullptr), file);
    std::vector<int> groups(count);
    check_netcdf(lib.nc_inq_grps(group, nullptr, groups.data()), file);
    for (const int inner : groups) {
        check_netcdf(lib.nc_inq_grpname(inner, name.data()), file);
        list_variables(inner, cat(folder, name.data(), '/'), file, variables);
    }
}

/// Without `dataset`, coordinates and text give way to the one variable of numbers beside them.
NetcdfVariable choose_variable(const FormatFile& source, int root) {
    std::vector<NetcdfVariable> variables;
    list_variables(root, "", source.name, variables);
    const auto is_data = [](const NetcdfVariable& v) { return v.dtype && !v.is_coordinate; };
    if (!source.stage.has("dataset") && std::ranges::count_if(variables, is_data) == 1) {
        std::erase_if(variables, std::not_fn(is_data));
    }
    std::vector<std::string> names;
    for (const NetcdfVariable& variable : variables) {
        names.push_back(variable.name);
    }
    const NetcdfVariable& chosen = variables[choose_dataset(source, names)];
    if (!chosen.dtype || chosen.shape.size() > CLW_MAX_RANK) {
        throw invalid(
            "'", chosen.name, "' of '", source.name,
            "' is not an array of plain numbers with at most 8 axes; choose another 'dataset'")
            .at("dataset");
    }
    return chosen;
}

int read_stored(int group, int id, const Region& region, std::byte* data) {
    // A scalar needs pointers too.
    std::array<size_t, CLW_MAX_RANK> start{};
    std::array<size_t, CLW_MAX_RANK> count{};
    std::ranges::copy(region.start, start.begin());
    std::ranges::copy(region.shape, count.begin());
    return libnetcdf().nc_get_vara(group, id, start.data(), count.data(), data);
}

/// Past the end of a classic file the library reads zeros, and it does not tell where a variable
/// lies. So it is shown the file in memory, followed by zeros and then by ones: the last value of
/// a whole variable is the same both times.
void require_whole_variable(const File& file, const NetcdfVariable& variable) {
    constexpr int64_t margin = 1 << 16; // the library reads a header in blocks
    const int64_t size = file.size();
    const auto unmap = [&](char* start) { munmap(start, size + margin); };
    const auto map = [&](void* at, int64_t bytes, int flags, int descriptor) {
        void* start = mmap(at, bytes, PROT_READ, MAP_PRIVATE | flags, descriptor, 0);
        return start != MAP_FAILED ? static_cast<char*>(start)
                                   : throw system_failure("map", file.name());
    };
    const std::unique_ptr<char, decltype(unmap)> memory(
        map(nullptr, size + margin, MAP_ANONYMOUS, -1), unmap);
    map(memory.get(), size, MAP_FIXED, file.descriptor());
    const int64_t last_page = size - size % sysconf(_SC_PAGESIZE);
    if (mprotect(memory.get() + last_page, size + margin - last_page, PROT_READ | PROT_WRITE) !=
        0) {
        throw system_failure("map", file.name());
    }
    Region last{variable.shape, Shape(variable.shape.size(), 1)};
    std::ranges::for_each(last.start, [](int64_t& index) { --index; });
    std::array<std::array<std::byte, 8>, 2> values{};
    int id = 0;
    check_netcdf(libnetcdf().nc_open_mem("memory", NC_NOWRITE, size + margin, memory.get(), &id),
                 file.name());
    const int status = read_stored(id, variable.id, last, values[0].data());
    std::memset(memory.get() + size, 0xff, margin);
    read_stored(id, variable.id, last, values[1].data());
    libnetcdf().nc_close(id);
    if (status != NC_NOERR || values[0] != values[1]) {
        throw bad_file(file.name(), "is cut off within '", variable.name,
                       "'; copy or save it again");
    }
}

struct GapSurvey {
    bool has_gap = false;

    [[nodiscard]] static size_t bytes() { return 0; }
};

class NetcdfReader {
  public:
    explicit NetcdfReader(const FormatFile& source)
        : source_(source), root_{Hdf5Mutex(source.stage)} {
        const File file = File::for_reading(source.path, source.name);
        const std::scoped_lock lock(root_.mutex);
        // The library would take some relative paths for addresses on the network.
        const std::string path = std::filesystem::canonical(source.path);
        check_netcdf(libnetcdf().nc_open(path.c_str(), NC_NOWRITE, &root_.id), source.name);
        variable_ = choose_variable(source, root_.id);
        meaning_.emplace(source, variable_);
        if (file.peek(0, 3) == "CDF" && element_count(variable_.shape) > 0) {
            require_whole_variable(file, variable_);
        }
        type_ = {choose_dtype(file), variable_.shape};
    }

    [[nodiscard]] Contents contents() const { return {type_}; }

    std::optional<int64_t> read(const Region& region, std::byte* data) {
        if (!is_real(type_.dtype)) {
            read_region(region, data);
            return std::nullopt;
        }
        for_each_piece(region, [&](const std::byte* stored, int64_t count) {
            if (!meaning_->decode(stored, count, type_.dtype, data)) {
                source_.stage.warn(type_.dtype, " rounds some integers of '", variable_.name,
                                   "' in '", source_.name,
                                   "'; for them as stored, gaps included, set 'dtype' to ",
                                   meaning_->stored());
            }
            data += count * size_of(type_.dtype);
        });
        return std::nullopt;
    }

  private:
    struct Root {
        Hdf5Mutex mutex;
        int id = -1;

        ~Root() {
            if (id >= 0) {
                const std::scoped_lock lock(mutex);
                libnetcdf().nc_close(id);
            }
        }
    };

    /// Integers stay integers unless they are scaled or may have gaps. Only reading them all tells
    /// whether the default fill is among them.
    [[nodiscard]] Dtype choose_dtype(const File& file) {
        const Dtype stored = meaning_->stored();
        if (source_.stage.has("dtype")) {
            const Dtype dtype = source_.stage.dtype("dtype");
            if (!is_real(dtype) && dtype != stored) {
                throw invalid("'", variable_.name, "' is read as float32 or float64, or as the ",
                              stored, " that it stores; for ", dtype, ", add a cast stage")
                    .at("dtype");
            }
            return dtype;
        }
        const auto survey = [&] {
            GapSurvey found;
            for_each_piece(Region::whole(variable_.shape),
                           [&](const std::byte* values, int64_t count) {
                               found.has_gap = found.has_gap || meaning_->has_gap(values, count);
                           });
            return found;
        };
        return is_real(stored) || meaning_->is_declared() ||
                       remembered<GapSurvey>(cat(variable_.name, '\0', file.identity()), survey)
                           ->has_gap
                   ? meaning_->real()
                   : stored;
    }

    void read_region(const Region& region, std::byte* data) const {
        if (region.count() > 0) {
            const std::scoped_lock lock(root_.mutex);
            check_netcdf(read_stored(variable_.group, variable_.id, region, data), source_.name);
        }
    }

    /// Visits the region's stored values in order, a few megabytes at a time.
    void for_each_piece(const Region& region,
                        const std::function<void(const std::byte*, int64_t)>& visit) {
        constexpr int64_t most = 1 << 20;
        if (region.count() <= most) {
            stored_.resize(region.count() * size_of(meaning_->stored()));
            read_region(region, stored_.data());
            visit(stored_.data(), region.count());
            return;
        }
        const size_t axis = std::ranges::find_if(region.shape, [](int64_t n) { return n > 1; }) -
                            region.shape.begin();
        const int64_t step = std::max<int64_t>(most / element_count(region.shape, axis + 1), 1);
        Region piece = region;
        for (int64_t at = region.start[axis]; at < region.end(axis); at += step) {
            piece.set(axis, at, std::min(at + step, region.end(axis)));
            for_each_piece(piece, visit);
        }
    }

    FormatFile source_;
    Root root_;
    NetcdfVariable variable_;
    std::optional<NetcdfMeaning> meaning_;
    ArrayType type_;
    std::vector<std::byte> stored_;
};

} // namespace

Formats netcdf_formats() {
    return {with_reader<NetcdfReader>(
        make_format("netcdf", "nc nc4", "dataset dtype", "", CLW_FORMAT_YIELDS))};
}

} // namespace clweave::io
