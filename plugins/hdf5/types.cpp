// HDF5's types, and the dtypes that stand for them.
#include "library.hpp"

namespace clweave::hdf5 {
namespace {

Id make_complex(Dtype dtype, const char* real, const char* imaginary) {
    const Id part = make_type(real_of(dtype));
    Id type(H5Tcreate(H5T_COMPOUND, size_of(dtype)));
    checked(H5Tinsert(type, real, 0, part));
    checked(H5Tinsert(type, imaginary, size_of(dtype) / 2, part));
    return type;
}

Id make_bool() {
    Id type(H5Tenum_create(H5T_NATIVE_INT8));
    for (const int8_t value : {int8_t{0}, int8_t{1}}) {
        checked(H5Tenum_insert(type, value == 0 ? "FALSE" : "TRUE", &value));
    }
    return type;
}

Id make_float16() {
    Id type(H5Tcopy(H5T_IEEE_F32LE));
    // The sign's bit, then the first bit and the width of the exponent and of the mantissa.
    checked(H5Tset_fields(type, 15, 10, 5, 0, 10));
    checked(H5Tset_size(type, 2));
    checked(H5Tset_ebias(type, 15));
    return type;
}

/// The narrowest real or integer dtype that holds every value.
std::optional<Dtype> plain_dtype(hid_t stored) {
    const H5T_class_t kind = H5Tget_class(stored);
    const auto fits = [&](Dtype t) {
        return static_cast<size_t>(size_of(t)) >= H5Tget_size(stored) &&
               (kind == H5T_FLOAT
                    ? is_real(t)
                    : kind == H5T_INTEGER &&
                          (H5Tget_sign(stored) == H5T_SGN_2 ? is_signed(t) : is_unsigned(t)));
    };
    for (clw_dtype k = 0; k < CLW_DTYPE_COUNT; ++k) {
        if (fits(Dtype{k})) {
            return Dtype{k};
        }
    }
    return std::nullopt;
}

bool is_word(std::string_view name, std::string_view lower) {
    return std::ranges::equal(name, lower, {}, [](char c) { return static_cast<char>(c | 0x20); });
}

/// The members' names are those of h5py, MATLAB, radios and others, in any case.
std::optional<Reading> complex_reading(hid_t stored) {
    constexpr std::array<std::array<const char*, 2>, 5> spellings{
        {{"r", "i"}, {"re", "im"}, {"real", "imag"}, {"real", "imaginary"}, {"i", "q"}}};
    if (H5Tget_nmembers(stored) != 2) {
        return std::nullopt;
    }
    const auto a = plain_dtype(Id(H5Tget_member_type(stored, 0)));
    const auto b = plain_dtype(Id(H5Tget_member_type(stored, 1)));
    using Name = std::unique_ptr<char, herr_t (*)(void*)>;
    const std::array names{Name(H5Tget_member_name(stored, 0), H5free_memory),
                           Name(H5Tget_member_name(stored, 1), H5free_memory)};
    for (const auto& [real, imaginary] : spellings) {
        for (size_t k = 0; k < 2 && a && a == b && (is_real(*a) || size_of(*a) <= 4); ++k) {
            const std::string first = text_or_empty(names[k].get());
            const std::string second = text_or_empty(names[1 - k].get());
            if (is_word(first, real) && is_word(second, imaginary)) {
                return Reading{complex_of(*a),
                               make_complex(complex_of(*a), first.c_str(), second.c_str())};
            }
        }
    }
    return std::nullopt;
}

} // namespace

Id make_type(Dtype dtype) {
    if (dtype == Dtype::boolean) {
        return make_bool();
    }
    if (is_complex(dtype)) {
        return make_complex(dtype, "r", "i");
    }
    if (dtype == Dtype::float16) {
        return make_float16();
    }
    const std::array natives{H5T_NATIVE_INT8,   H5T_NATIVE_INT16,  H5T_NATIVE_INT32,
                             H5T_NATIVE_INT64,  H5T_NATIVE_UINT8,  H5T_NATIVE_UINT16,
                             H5T_NATIVE_UINT32, H5T_NATIVE_UINT64, H5T_NATIVE_FLOAT,
                             H5T_NATIVE_DOUBLE};
    return Id(H5Tcopy(natives.at(static_cast<clw_dtype>(dtype) - CLW_INT8)));
}

Reading reading_of(hid_t stored, const std::string& what) {
    const H5T_class_t kind = H5Tget_class(stored);
    // Other floats of two bytes, such as bfloat16, need float32.
    if (kind == H5T_FLOAT && H5Tget_size(stored) == 2 && H5Tget_ebias(stored) == 15) {
        return {Dtype::float16, make_float16()};
    }
    if (const auto dtype = plain_dtype(stored)) {
        return {*dtype, make_type(*dtype)};
    }
    if (kind == H5T_ENUM && H5Tequal(stored, make_bool()) > 0) {
        return {Dtype::boolean, make_bool()};
    }
    if (kind == H5T_ENUM) {
        return reading_of(Id(H5Tget_super(stored)), what);
    }
    if (auto reading = kind == H5T_COMPOUND ? complex_reading(stored) : std::nullopt) {
        return std::move(*reading);
    }
    throw invalid(what, " holds ",
                  kind == H5T_STRING     ? "strings"
                  : kind == H5T_COMPOUND ? "structured records"
                                         : "an unsupported type",
                  "; choose another 'dataset', or save it as plain numbers of at most 64 bits")
        .at("dataset");
}

} // namespace clweave::hdf5
