// The built-in formats, and what their writers share.
#pragma once

#include <clweave/sdk/format.hpp>

namespace clweave::io {

/// The tables of each folder. What a format gained after the first release is a further table of
/// the same name, with CLW_FORMAT_YIELDS.
using Formats = std::vector<clw_format>;
Formats npy_formats();
Formats csv_formats();
Formats raw_formats();
Formats audio_formats();
Formats sigmf_formats();
Formats iq_formats();
Formats png_formats();
Formats mat_formats();
Formats netcdf_formats();

/// The writing halves of formats whose readers are in other files.
clw_format with_csv_writer(clw_format format);
clw_format with_wav_writer(clw_format format);
clw_format with_flac_writer(clw_format format);
clw_format with_sigmf_writer(clw_format format);
clw_format with_png_writer(clw_format format);

inline void require_one_input(const FormatFile& file) {
    if (file.stage.inputs.size() != 1) {
        throw invalid("'", file.name, "' holds one array, but there are ", file.stage.inputs.size(),
                      " inputs; stack them, write each to its own file, or write CSV")
            .at("in");
    }
}

/// A live output can grow only along the axis that it stores slowest.
inline void require_growth_along(size_t axis, const std::vector<ArrayType>& inputs) {
    for (const ArrayType& x : inputs) {
        if (!x.known() && x.bound == 0 && x.shape[axis] != unknown) {
            throw invalid("a live output grows along axis ", axis, ", but the input is ", x,
                          "; transpose it, so that the ? comes ", axis == 0 ? "first" : "last")
                .at("in");
        }
    }
}

/// Several inputs must be the columns of one table.
inline void require_columns(const std::vector<ArrayType>& inputs) {
    for (const ArrayType& input : inputs) {
        const ArrayType& first = inputs.front();
        const bool differs = input.known() && first.known() && input.shape != first.shape;
        if (inputs.size() > 1 && (input.rank() > 1 || input.rank() != first.rank() || differs)) {
            throw invalid("several inputs are columns, so each must be 1-D and of one length, but "
                          "they are ",
                          join(inputs), "; reshape them, or give each a stage of its own")
                .at("in");
        }
    }
}

} // namespace clweave::io
