// Between the plugin and the module that links libhdf5.
#pragma once

#include <clweave/plugin.h>
#include <clweave/sdk/format.hpp>

#include <pthread.h>

namespace clweave::hdf5 {

inline constexpr clw_format description =
    make_format("hdf5", "h5 hdf5 hdf", "dataset", "dataset", CLW_FORMAT_FLOAT16);

} // namespace clweave::hdf5

CLW_EXPORT const clw_format* clweave_hdf5_format(const clw_host* host, pthread_mutex_t* mutex);
