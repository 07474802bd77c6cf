// MATLAB's files of every version, through matio.
#include "../common/cache.hpp"
#include "../common/datasets.hpp"
#include "../common/numbers.hpp"
#include "../common/packed.hpp"
#include "../common/shared_library.hpp"
#include "elements.hpp"
#include "reversed_hdf5.hpp"

#include <cstring>

#include <matio.h>

namespace clweave::io {
namespace {

/// The first that matio logged since it was cleared.
thread_local std::string matio_message;

struct Matio : SharedLibrary {
    explicit Matio(const char* name) : SharedLibrary(name) {
        Mat_LogInitFunc("clweave", [](int /*level*/, char* text) noexcept {
            matio_message = matio_message.empty() ? text : matio_message;
        });
    }

    CLWEAVE_IMPORT(Mat_LogInitFunc);
    CLWEAVE_IMPORT(Mat_Open);
    CLWEAVE_IMPORT(Mat_Close);
    CLWEAVE_IMPORT(Mat_GetVersion);
    CLWEAVE_IMPORT(Mat_VarReadInfo);
    CLWEAVE_IMPORT(Mat_VarReadNextInfo);
    CLWEAVE_IMPORT(Mat_VarFree);
    CLWEAVE_IMPORT(Mat_VarGetNumberOfFields);
    CLWEAVE_IMPORT(Mat_VarGetStructFieldnames);
    CLWEAVE_IMPORT(Mat_VarGetStructFieldByIndex);
    CLWEAVE_IMPORT(Mat_VarReadData);
    CLWEAVE_IMPORT(Mat_VarReadDataLinear);
};

const Matio& matio() {
    static const Matio library(CLWEAVE_MATIO);
    return library;
}

using MatHandle = std::unique_ptr<mat_t, int (*)(mat_t*)>;
using MatVariableHandle = std::unique_ptr<matvar_t, void (*)(matvar_t*)>;

Error matio_error(const std::string& name) {
    return bad_file(name, "cannot be read as a MAT file", matio_message.empty() ? "" : ": ",
                    printable(matio_message));
}

MatHandle open_mat(const std::string& path, const std::string& name) {
    matio_message.clear();
    MatHandle mat(matio().Mat_Open(path.c_str(), MAT_ACC_RDONLY), matio().Mat_Close);
    return mat ? std::move(mat) : throw matio_error(name);
}

/// A variable, or a field of a single struct.
struct MatArray {
    std::string name;           ///< "run/signal"
    size_t variable;            ///< its place in the file
    std::vector<size_t> fields; ///< the way down from the variable
    Dtype part = Dtype::float64;
    bool is_complex = false;
    Shape shape;
    std::string_view other; ///< what it holds, if not numbers
};

struct MatListing {
    mat_ft version;
    std::vector<MatArray> arrays;
    std::vector<MatElement> elements;
    bool lacks_classes = false; ///< matio does not know what some variable holds
    std::string fault;          ///< why some variable is not listed

    MatListing(const File& file, const std::string& path) {
        const MatHandle mat = open_mat(path, file.name());
        version = matio().Mat_GetVersion(mat.get());
        if (version == MAT_FT_MAT5) {
            elements = MatElements(file).list();
        } else if (version == MAT_FT_MAT4) {
            require_whole_version_4(file);
        }
        for (size_t k = 0; version != MAT_FT_MAT5 || k < elements.size(); ++k) {
            matio_message.clear();
            const MatVariableHandle variable(matio().Mat_VarReadNextInfo(mat.get()),
                                             matio().Mat_VarFree);
            if (fault.empty() &&
                (!matio_message.empty() || (!variable && version == MAT_FT_MAT5))) {
                fault = matio_error(file.name()).what();
            }
            if (!variable) {
                break;
            }
            // Objects keep their contents in a variable with no name, or in #subsystem#.
            if (const std::string name = text_or_empty(variable->name);
                !name.empty() && name[0] != '#') {
                add(*variable, {name, k});
            }
        }
    }

    void add(matvar_t& variable, MatArray array) {
        constexpr std::array parts{Dtype::float64, Dtype::float32, Dtype::int8,  Dtype::uint8,
                                   Dtype::int16,   Dtype::uint16,  Dtype::int32, Dtype::uint32,
                                   Dtype::int64,   Dtype::uint64};
        const matio_classes kind = variable.class_type;
        if (variable.dims != nullptr) {
            array.shape.assign(variable.dims, variable.dims + variable.rank);
        }
        if (kind == MAT_C_STRUCT && array.shape == Shape{1, 1}) {
            for (size_t k = 0; k < matio().Mat_VarGetNumberOfFields(&variable); ++k) {
                if (matvar_t* field = matio().Mat_VarGetStructFieldByIndex(&variable, k, 0)) {
                    MatArray inner{
                        cat(array.name, '/', matio().Mat_VarGetStructFieldnames(&variable)[k]),
                        array.variable, array.fields};
                    inner.fields.push_back(k);
                    add(*field, std::move(inner));
                }
            }
            return;
        }
        if (kind >= MAT_C_DOUBLE && kind <= MAT_C_UINT64) {
            array.part = variable.isLogical != 0 && kind == MAT_C_UINT8
                             ? Dtype::boolean
                             : parts[kind - MAT_C_DOUBLE];
            array.is_complex = variable.isComplex != 0;
        } else {
            array.other = kind == MAT_C_CHAR     ? "text"
                          : kind == MAT_C_SPARSE ? "a sparse matrix"
                          : kind == MAT_C_CELL   ? "a cell array"
                          : kind == MAT_C_STRUCT ? "an array of structs"
                                                 : "an object";
        }
        lacks_classes = lacks_classes || (kind == MAT_C_EMPTY && array.fields.empty());
        arrays.push_back(std::move(array));
    }

    [[nodiscard]] size_t bytes() const { return arrays.size() * 2 * sizeof(MatArray); }
};

class MatReader {
  public:
    explicit MatReader(const FormatFile& source)
        : mutex_(source.stage), path_(source.path),
          file_(File::for_reading(source.path, source.name)),
          access_(access_when_unpacked(source)) {
        const std::scoped_lock lock(mutex_);
        listing_ =
            remembered<MatListing>(file_.identity(), [&] { return MatListing(file_, path_); });
        if (listing_->version == MAT_FT_MAT73 &&
            (listing_->lacks_classes || !listing_->fault.empty())) {
            type_ = through_hdf5_.emplace(source).type();
            return;
        }
        array_ = choose(source);
        type_ = {array_.is_complex ? complex_of(array_.part) : array_.part, array_.shape};
        // matio counts in int.
        const auto is_long = [](int64_t length) { return length < 0 || length > INT32_MAX; };
        if (type_.rank() > CLW_MAX_RANK || std::ranges::any_of(type_.shape, is_long) ||
            (listing_->version != MAT_FT_MAT73 && is_long(type_.count()))) {
            throw bad_file(source.name, "holds ", type_,
                           "; the limits are 8 axes, each below 2^31");
        }
        if (array_.is_complex && is_integer(array_.part) && size_of(array_.part) == 8) {
            throw bad_file(source.name, "holds complex ", array_.part,
                           ", which no dtype keeps exact; save it as double");
        }
        if (listing_->version == MAT_FT_MAT5 && !element().is_compressed && array_.fields.empty()) {
            MatElements(file_).require_values(element().start, type_.count());
        }
    }

    MatReader(const MatReader&) = delete;
    MatReader& operator=(const MatReader&) = delete;

    ~MatReader() {
        const std::scoped_lock lock(mutex_);
        open_.reset();
    }

    [[nodiscard]] Contents contents() const {
        return {.type = type_, .access = access_, .order = column_major(type_.rank())};
    }

    std::optional<int64_t> read(const Region& region, std::byte* data) {
        const int64_t item = size_of(type_.dtype);
        if (region.count() == 0) {
            return std::nullopt;
        }
        if (through_hdf5_ && type_.rank() == 0) {
            through_hdf5_->read_tile(region, data);
        } else if (listing_->version == MAT_FT_MAT73) {
            read_column_major(region, item, data,
                              [&](const Region& tile, std::byte* to) { read_tile(tile, to); });
        } else {
            const auto read_bytes = [&](int64_t offset, std::byte* to, int64_t bytes) {
                read_run(offset / item, bytes / item, to);
            };
            Packed{0, type_.shape, item, true}.read(read_bytes, region, data);
        }
        if (type_.dtype == Dtype::boolean) {
            normalize_bools(data, region.count());
        }
        return std::nullopt;
    }

  private:
    struct Open {
        std::shared_ptr<const File> inflated;
        MatHandle mat;
        MatVariableHandle variable;
        matvar_t* array;
    };

    [[nodiscard]] const MatElement& element() const { return listing_->elements[array_.variable]; }

    [[nodiscard]] MatArray choose(const FormatFile& source) const {
        const std::string asked = source.stage.has("dataset") ? source.stage.text("dataset") : "";
        std::vector<const MatArray*> numeric;
        std::vector<std::string> names;
        for (const MatArray& array : listing_->arrays) {
            std::string dotted = array.name;
            std::ranges::replace(dotted, '/', '.');
            if (array.other.empty()) {
                numeric.push_back(&array);
                names.push_back(asked == dotted ? dotted : array.name);
            } else if (asked == array.name || asked == dotted || listing_->arrays.size() == 1) {
                throw bad_file(source.name, "has ", array.other, " in ", in_quotes(array.name),
                               "; save it as a full array of numbers");
            }
        }
        if (!listing_->fault.empty() && std::ranges::count(names, asked) == 0) {
            throw invalid(listing_->fault,
                          names.empty() ? "" : "; set 'dataset' to another variable")
                .at("path");
        }
        return *numeric[choose_dataset(source, names)];
    }

    [[nodiscard]] std::shared_ptr<const File> inflate_variable() const {
        return shared<File>(cat(array_.variable, ' ', file_.identity()), [&] {
            constexpr int64_t header_room = 4096;
            const bool is_alone = array_.fields.empty();
            File copy = MatElements(file_).inflated(
                element(), is_alone ? header_room + 16 * type_.count() : INT64_MAX);
            if (is_alone) {
                MatElements(copy).require_values(MatElements::header_bytes, type_.count());
            }
            return copy;
        });
    }

    void open() {
        const bool is_compressed = listing_->version == MAT_FT_MAT5 && element().is_compressed;
        const auto inflated = is_compressed ? inflate_variable() : nullptr;
        const std::scoped_lock lock(mutex_);
        MatHandle mat = open_mat(inflated ? inflated->path() : path_, file_.name());
        const std::string name =
            array_.name.substr(0, array_.fields.empty() ? array_.name.npos : array_.name.find('/'));
        MatVariableHandle variable(matio().Mat_VarReadInfo(mat.get(), name.c_str()),
                                   matio().Mat_VarFree);
        matvar_t* array = variable.get();
        for (const size_t field : array_.fields) {
            array =
                array == nullptr ? nullptr : matio().Mat_VarGetStructFieldByIndex(array, field, 0);
        }
        if (array == nullptr || Shape(array->dims, array->dims + array->rank) != type_.shape) {
            throw matio_error(file_.name());
        }
        open_ = Open{inflated, std::move(mat), std::move(variable), array};
    }

    /// `call` reads `count` values as matio gives them, which for complex ones is in two arrays.
    template <class Call> void read_values(int64_t count, std::byte* to, const Call& call) {
        if (!open_) {
            open();
        }
        const int64_t bytes = array_.is_complex ? count * size_of(array_.part) : 0;
        parts_.resize(2 * bytes);
        mat_complex_split_t split{parts_.data(), parts_.data() + bytes};
        std::unique_lock lock(mutex_);
        matio_message.clear();
        if (call(array_.is_complex ? static_cast<void*>(&split) : to) != 0 ||
            !matio_message.empty()) {
            throw matio_error(file_.name());
        }
        lock.unlock();
        if (array_.is_complex) {
            with_real_type(array_.part, [&](auto stored) {
                is_double(type_.dtype) ? join_parts<decltype(stored), double>(count, to)
                                       : join_parts<decltype(stored), float>(count, to);
            });
        }
    }

    template <class From, class To> void join_parts(int64_t count, std::byte* to) const {
        const auto* from = reinterpret_cast<const From*>(parts_.data());
        for (int64_t k = 0; k < count; ++k) {
            const std::array value{static_cast<To>(from[k]), static_cast<To>(from[count + k])};
            std::memcpy(to + k * sizeof value, value.data(), sizeof value);
        }
    }

    void read_run(int64_t first, int64_t count, std::byte* to) {
        read_values(count, to, [&](void* values) {
            return matio().Mat_VarReadDataLinear(open_->mat.get(), open_->array, values,
                                                 static_cast<int>(first), 1,
                                                 static_cast<int>(count));
        });
    }

    void read_tile(const Region& tile, std::byte* to) {
        if (through_hdf5_) {
            through_hdf5_->read_tile(tile, to);
            return;
        }
        std::vector<int> start(tile.start.begin(), tile.start.end());
        std::vector<int> stride(start.size(), 1);
        std::vector<int> lengths(tile.shape.begin(), tile.shape.end());
        read_values(tile.count(), to, [&](void* values) {
            return matio().Mat_VarReadData(open_->mat.get(), open_->array, values, start.data(),
                                           stride.data(), lengths.data());
        });
    }

    Hdf5Mutex mutex_;
    std::string path_;
    File file_;
    Access access_;
    std::shared_ptr<const MatListing> listing_;
    MatArray array_;
    ArrayType type_;
    std::optional<Open> open_;
    std::optional<ReversedHdf5> through_hdf5_;
    std::vector<std::byte> parts_;
};

} // namespace

Formats mat_formats() {
    return {with_reader<MatReader>(make_format("mat", "mat", "dataset", "", CLW_FORMAT_YIELDS))};
}

} // namespace clweave::io
