// libnetcdf, with its errors as exceptions. Hold an Hdf5Mutex around every use.
#pragma once

#include "../common/file.hpp"
#include "../common/shared_library.hpp"

#include <netcdf.h>
#include <netcdf_mem.h>

namespace clweave::io {

struct Libnetcdf : SharedLibrary {
    using SharedLibrary::SharedLibrary;
    CLWEAVE_IMPORT(nc_open);
    CLWEAVE_IMPORT(nc_open_mem);
    CLWEAVE_IMPORT(nc_close);
    CLWEAVE_IMPORT(nc_strerror);
    CLWEAVE_IMPORT(nc_inq_grps);
    CLWEAVE_IMPORT(nc_inq_grpname);
    CLWEAVE_IMPORT(nc_inq_nvars);
    CLWEAVE_IMPORT(nc_inq_var);
    CLWEAVE_IMPORT(nc_inq_dim);
    CLWEAVE_IMPORT(nc_inq_user_type);
    CLWEAVE_IMPORT(nc_inq_var_fill);
    CLWEAVE_IMPORT(nc_inq_att);
    CLWEAVE_IMPORT(nc_get_att);
    CLWEAVE_IMPORT(nc_get_att_string);
    CLWEAVE_IMPORT(nc_free_string);
    CLWEAVE_IMPORT(nc_get_vara);
    /// Of the libhdf5 below it, if any.
    int (*set_error_printer)(int64_t stack, void* printer, void* data) =
        reinterpret_cast<decltype(set_error_printer)>(find_if_present("H5Eset_auto2"));
};

inline const Libnetcdf& libnetcdf() {
    static const Libnetcdf library(CLWEAVE_NETCDF);
    // libnetcdf provokes errors in libhdf5 on purpose, but silences them only on its first thread.
    if (library.set_error_printer != nullptr) {
        library.set_error_printer(0, nullptr, nullptr);
    }
    return library;
}

inline void check_netcdf(int status, const std::string& file) {
    if (status != NC_NOERR) {
        throw bad_file(file, "cannot be read as netCDF: ", libnetcdf().nc_strerror(status));
    }
}

inline std::optional<Dtype> netcdf_dtype(nc_type type) {
    constexpr std::array<std::optional<Dtype>, NC_UINT64 + 1> dtypes{
        std::nullopt,   Dtype::int8,  std::nullopt,  Dtype::int16,  Dtype::int32, Dtype::float32,
        Dtype::float64, Dtype::uint8, Dtype::uint16, Dtype::uint32, Dtype::int64, Dtype::uint64};
    return type >= 0 && type <= NC_UINT64 ? dtypes[type] : std::nullopt;
}

struct NetcdfVariable {
    std::string name; ///< "group/level"
    int group = 0;
    int id = 0;
    std::optional<Dtype> dtype; ///< as stored; none if it does not hold numbers
    Shape shape;
    bool is_coordinate = false; ///< it has the name of its only dimension
};

} // namespace clweave::io
