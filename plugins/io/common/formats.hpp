// The built-in formats, and what their writers share.
#pragma once

#include <clweave/sdk/format.hpp>

namespace clweave::io {

extern const clw_format npy_format;
extern const clw_format raw_format;
extern const clw_format csv_format;
extern const clw_format wav_format;
extern const clw_format aiff_format;
extern const clw_format flac_format;
extern const clw_format cu8_format;
extern const clw_format cs8_format;
extern const clw_format cs16_format;
extern const clw_format cf32_format;
extern const clw_format sigmf_format;
extern const clw_format png_format;

/// The writing halves of formats whose readers are in other files.
clw_format with_csv_writer(clw_format format);
clw_format with_wav_writer(clw_format format);
clw_format with_png_writer(clw_format format);

inline void require_one_input(const FormatFile& file) {
    if (file.stage.inputs.size() != 1) {
        throw invalid("'", file.name, "' holds one array, but there are ", file.stage.inputs.size(),
                      " inputs; stack them, write each to its own file, or write CSV")
            .at("in");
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
