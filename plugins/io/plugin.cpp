#include "common/formats.hpp"
#include "ops/operations.hpp"

#include <clweave/sdk/plugin.hpp>

namespace clweave::io {
namespace {

Operation& define_read(Operation& operation, bool keep_integers) {
    return operation.flags(CLW_OP_UNKNOWN_LENGTH)
        .required<std::string>("path", "A file, a glob whose files stack on a new first axis, or - "
                                       "for standard input")
        .optional<std::string>(
            "format",
            "npy, npz, csv, raw, wav, w64, aiff, caf, flac, ogg, opus, mp3, sigmf, cu8, cs8, cs16, "
            "cf32, png, hdf5, mat, netcdf, or a plugin's; by default the extension decides")
        .optional<double>("rate", "Samples a second; by default the file's own, if any", positive)
        .optional<int64_t>("sample_axis",
                           "The axis that the rate puts in seconds; by default the last, a table's "
                           "rows, or the -1 of a shape such as [-1, 2]")
        .optional<double>("centre",
                          "The frequency in Hz to which complex samples were tuned; by default the "
                          "file's own, or 0",
                          Range{-1e18, 1e18})
        .optional<Dtype>(
            "dtype",
            "Raw: the stored type. CSV: the type to read (float64). Audio, SigMF and IQ: "
            "float32 or complex64 (the default), or twice as wide; complex for two channels of "
            "audio takes them as I and Q. netCDF: float32, float64 or the stored type. "
            "npy, npz and HDF5: float16, to keep stored float16 from becoming float32")
        .or_words({"float16"})
        .optional<Shape>("shape",
                         "Raw and IQ: the lengths, of which one may be -1 (by default [-1])")
        .optional<int64_t>("offset", "Raw and IQ: bytes to skip (by default 0)", not_negative)
        .optional<std::string>(
            "dataset",
            "HDF5, MAT, netCDF, npz and SigMF archives: the array's name; by default the only one")
        .optional<option::Texts>(
            "columns",
            "CSV: a name, an index or a range such as \"6:\", or a list (by default all)")
        .optional<bool>("header", "CSV: whether a row of names comes first; by default, detected")
        .optional<std::string>(
            "delimiter", "CSV: comma, semicolon, tab, space, bar or colon; by default, detected")
        .optional<std::string>("decimal", "CSV: point or comma; by default, detected")
        .optional<std::string>(
            "thousands",
            "CSV: the mark between thousands: comma, point, space or apostrophe; by default none")
        .optional<int64_t>("skip", "CSV: lines to pass over before looking for the table",
                           not_negative)
        .optional<int64_t>("rows", "CSV: the most rows to read (by default all)", not_negative)
        .optional<option::Number>("missing", "CSV: the value of an empty or NA cell, or skip to "
                                             "drop its row; by default it is an error")
        .or_words({"skip"})
        .infer([=](const Stage& stage) { return infer_read(stage, keep_integers); })
        .order(order_of_read)
        .source([=](const Stage& stage) { return open_read(stage, keep_integers); });
}

void define_write(Plugin& plugin) {
    plugin.operation("write", "Writes a file, which appears whole or not at all unless it is live.")
        .flags(CLW_OP_UNKNOWN_LENGTH | CLW_OP_WRITES_PATH | CLW_OP_FLOAT16)
        .input("x", all_types,
               "The array; for CSV, several 1-D columns; for HDF5, several datasets",
               CLW_PORT_REPEATED)
        .required<std::string>("path", "The file, or - for standard output")
        .optional<std::string>("format", "npy, csv, raw, wav, flac, sigmf, cu8, cs8, cs16, cf32, "
                                         "png, hdf5, or a plugin's; by default the "
                                         "extension decides")
        .optional<double>("rate", "WAV, FLAC and SigMF: samples a second; by default the input's",
                          positive)
        .optional<std::string>(
            "encoding", "WAV: pcm16 (the default), pcm24, pcm32 or float32. FLAC: pcm16 or pcm24. "
                        "SigMF: float32, float64, pcm8, pcm16 or pcm32; by default as the input")
        .optional<option::Texts>("dataset", "HDF5: a name for each input (by default data)")
        .optional<option::Texts>("header", "CSV: a name for each column; by default no header")
        .option<bool>("live", false,
                      "Raw, IQ, WAV, CSV and npy: write each result as soon as it is computed, "
                      "straight into the file or pipe")
        .live(is_live)
        .infer([](const Stage& stage) {
            check_write(stage);
            return Outputs();
        })
        .expand(expand_write)
        .placement(is_packed_write)
        .sink(open_write);
}

void define_print(Plugin& plugin) {
    plugin.operation("print", "Prints values on standard output, abridging long arrays.")
        .flags(CLW_OP_UNKNOWN_LENGTH)
        .input("x", all_types, "The array, or several 1-D columns", CLW_PORT_REPEATED)
        .optional<std::string>("label", "Text to print first")
        .option<bool>("live", false, "Print a line for each row as soon as it is computed")
        .live(is_live)
        .infer([](const Stage& stage) {
            check_print(stage);
            return Outputs();
        })
        .sink(open_print);
}

} // namespace
} // namespace clweave::io

CLWEAVE_PLUGIN("io", "1.0.0", plugin) {
    using namespace clweave::io;
    define_read(plugin.operation("read", "Reads an array from a file, a glob or a pipe."), false)
        .expand(expand_read)
        .stream({.kind = clweave::Streaming::Kind::expands});
    define_read(plugin.operation("read_integers", "Reads samples without scaling them."), true)
        .flags(CLW_OP_PRIVATE);
    define_write(plugin);
    define_print(plugin);
    static const std::array tables{
        npy_formats(),    csv_formats(), raw_formats(), audio_formats(),
        sigmf_formats(),  iq_formats(),  png_formats(),
#ifdef CLWEAVE_MATIO
        mat_formats(),
#endif
#ifdef CLWEAVE_NETCDF
        netcdf_formats(),
#endif
    };
    for (const Formats& formats : tables) {
        for (const clw_format& format : formats) {
            plugin.service(CLW_SERVICE_FORMAT, &format);
        }
    }
}
