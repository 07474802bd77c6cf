// The command line of `clweave`.
#pragma once

#include "yaml/loader.hpp"

namespace clweave {

struct Arguments {
    std::string command; ///< "" when `text` is all there is to do
    std::string text;    ///< help or the version
    std::string operand; ///< a pipeline's or a plugin's file, or a name
    std::vector<Setting> settings;
    std::optional<Setting> each;
    std::vector<std::string> plugin_paths;
    std::string devices;
    int64_t memory = 0;
    int repeat = 1;
    int ranks = 1;
    std::optional<double> latency_ms;
    std::string report;
    std::string trace;
    std::string checkpoint;
    std::string kernels;
    bool no_fuse = false;
    bool verify = false;
    bool profile = false;
    bool quiet = false;
    bool dot = false;
    bool json = false;
};

/// `words` leaves out the program's name.
Arguments parse_arguments(const std::vector<std::string>& words);

} // namespace clweave
