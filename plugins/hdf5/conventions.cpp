#include "conventions.hpp"

#include <cmath>
#include <cstdlib>
#include <filesystem>

namespace clweave::hdf5 {
namespace {

/// False unless the attribute is one value that converts to `type`.
bool read_attribute(hid_t dataset, const char* name, hid_t type, void* value) {
    if (checked(H5Aexists(dataset, name)) == 0) {
        return false;
    }
    const Id attribute(H5Aopen(dataset, name, H5P_DEFAULT));
    return H5Sget_simple_extent_npoints(Id(H5Aget_space(attribute))) == 1 &&
           H5Aread(attribute, type, value) >= 0;
}

double number_attribute(hid_t dataset, const char* name, double fallback) {
    double value = 0;
    return read_attribute(dataset, name, H5T_NATIVE_DOUBLE, &value) ? value : fallback;
}

/// None unless the attribute holds numbers.
std::vector<double> numbers_in(hid_t dataset, const char* name) {
    if (checked(H5Aexists(dataset, name)) == 0) {
        return {};
    }
    const Id attribute(H5Aopen(dataset, name, H5P_DEFAULT));
    std::vector<double> values(checked(H5Sget_simple_extent_npoints(Id(H5Aget_space(attribute)))));
    return H5Aread(attribute, H5T_NATIVE_DOUBLE, values.data()) >= 0 ? values
                                                                     : std::vector<double>();
}

bool is_netcdf(hid_t dataset) {
    return H5Aexists_by_name(dataset, "/", "_NCProperties", H5P_DEFAULT) > 0 ||
           H5Aexists(dataset, "_Netcdf4Dimid") > 0 || H5Aexists(dataset, "_Netcdf4Coordinates") > 0;
}

/// The first of a virtual dataset's files that is in none of the places where the library looks.
std::string missing_source(hid_t creation, const std::filesystem::path& folder) {
    size_t count = 0;
    checked(H5Pget_virtual_count(creation, &count));
    for (size_t k = 0; k < count && std::getenv("HDF5_VDS_PREFIX") == nullptr; ++k) {
        std::string name(checked(H5Pget_virtual_filename(creation, k, nullptr, 0)), '\0');
        checked(H5Pget_virtual_filename(creation, k, name.data(), name.size() + 1));
        const std::filesystem::path given = name;
        const auto rest = given.is_absolute() ? given.filename() : given;
        const bool is_pattern = name.find('%') != name.npos;
        if (std::error_code ignored; !is_pattern && !exists(given, ignored) &&
                                     !exists(rest, ignored) && !exists(folder / rest, ignored)) {
            return name;
        }
    }
    return "";
}

void check_storage(const Stage& stage, hid_t dataset, const std::string& path,
                   const std::string& what) {
    const Id creation(H5Dget_create_plist(dataset));
    if (H5Pget_layout(creation) == H5D_VIRTUAL) {
        const std::string source =
            missing_source(creation, std::filesystem::path(path).parent_path());
        if (!source.empty()) {
            stage.warn(what, " is partly in '", source,
                       "', which is missing and reads as the fill value; copy that file too");
        }
        return;
    }
    const hssize_t count = H5Sget_simple_extent_npoints(Id(H5Dget_space(dataset)));
    if (count <= 0 || checked(H5Pget_external_count(creation)) > 0) {
        return;
    }
    // The library reads on past a dataset's end, into whatever follows.
    const hsize_t bytes = H5Dget_storage_size(dataset);
    if (bytes == 0) {
        stage.warn(
            what,
            " was never written, and reads as its fill value; check the program that made it");
    } else if (H5Pget_layout(creation) != H5D_CHUNKED &&
               bytes < H5Tget_size(Id(H5Dget_type(dataset))) * static_cast<hsize_t>(count)) {
        throw invalid(what, " is damaged: its ", bytes, " bytes cannot hold the ", count,
                      " elements that its header promises")
            .at("path");
    }
}

} // namespace

double stored_rate(hid_t dataset) {
    for (const std::string_view name : {"rate", "sample_rate", "Xspacing"}) {
        if (const double value = number_attribute(dataset, name.data(), 0); value > 0) {
            return name == "Xspacing" ? 1 / value : value;
        }
    }
    return 0;
}

void require_numbers(hid_t dataset, const std::string& what) {
    std::array<char, 16> kind{};
    const Id text(H5Tcopy(H5T_C_S1));
    checked(H5Tset_size(text, kind.size()));
    read_attribute(dataset, "MATLAB_class", text, kind.data());
    const bool is_empty = number_attribute(dataset, "MATLAB_empty", 0) != 0;
    const bool is_object = number_attribute(dataset, "MATLAB_object_decode", 0) != 0;
    if (is_empty || is_object || std::string_view(kind.data()) == "char") {
        throw invalid(what, " holds MATLAB's ",
                      is_empty    ? "empty array"
                      : is_object ? "object, such as a table"
                                  : "text",
                      "; choose another 'dataset', or save it as plain numbers")
            .at("dataset");
    }
}

void check_values(const Stage& stage, hid_t dataset, const std::string& path,
                  const std::string& what) {
    const double scale = number_attribute(dataset, "scale_factor", 1);
    const double offset = number_attribute(dataset, "add_offset", 0);
    if (scale != 1 || offset != 0) {
        stage.warn(what, " is packed, and is read as stored; for its values, map x * ", scale,
                   " + ", offset);
    }
    for (const char* name : {"_FillValue", "missing_value"}) {
        for (const double gap : numbers_in(dataset, name)) {
            if (!std::isnan(gap)) {
                stage.warn(what, " may mark gaps with ", gap, ", which is read as a number; ",
                           is_netcdf(dataset) ? "set 'format' to netcdf, or " : "",
                           "map where(x == ", gap, ", nan, x) to tell them apart");
            }
        }
    }
    check_storage(stage, dataset, path, what);
}

DefaultFill::DefaultFill(const Stage& stage, hid_t dataset, Dtype dtype, const std::string& what) {
    if (!is_integer(dtype) && !is_real(dtype)) {
        return;
    }
    const auto look_for = [&](auto value) {
        bytes_.assign(reinterpret_cast<const char*>(&value), size_of(dtype));
        warning_ = cat(what, " has netCDF's default fill, ", value,
                       ", which is read as a number; set 'format' to netcdf for NaN in its place");
    };
    constexpr double real_fill = 9.9692099683868690e+36;
    const int64_t unused = 64 - 8 * size_of(dtype);
    const int64_t inward = unused == 0 ? 1 : 0; // those of 64 bits lie one further from the limit
    if (dtype == Dtype::float32) {
        look_for(static_cast<float>(real_fill));
    } else if (dtype == Dtype::float64) {
        look_for(real_fill);
    } else if (is_signed(dtype)) {
        look_for(inward - (INT64_MAX >> unused));
    } else {
        look_for((UINT64_MAX >> unused) - inward);
    }
    // Older files do not say that they are netCDF, but give HDF5 the same fill value.
    std::string own(bytes_.size(), '\0');
    H5Pget_fill_value(Id(H5Dget_create_plist(dataset)), make_type(dtype), own.data());
    const bool fills_so =
        own == bytes_ && (is_real(dtype) || H5Aexists(dataset, "DIMENSION_LIST") > 0);
    if (H5Aexists(dataset, "_FillValue") == 0 &&
        (fills_so || (is_netcdf(dataset) && bytes_.size() > 1))) {
        stage_ = stage;
    }
}

void DefaultFill::warn_if_among(const std::byte* values, int64_t count) {
    const std::string_view all(reinterpret_cast<const char*>(values), count * bytes_.size());
    for (size_t at = 0; stage_ && at < all.size(); at += bytes_.size()) {
        if (all[at + bytes_.size() - 1] == bytes_.back() &&
            all.substr(at, bytes_.size()) == bytes_) {
            std::exchange(stage_, std::nullopt)->warn(warning_);
        }
    }
}

} // namespace clweave::hdf5
