// What the fuzz targets share. Each .cpp file in this folder is one target of scripts/fuzz.sh: it
// includes the sources under test, and defines `seeds` and `try_input`.
#pragma once

#include <clweave/sdk/error.hpp>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <vector>

#include <sys/mman.h>
#include <unistd.h>

namespace fuzz {

/// Inputs to start from.
std::vector<std::string> seeds();

/// May refuse the input with a clweave::Error. Any other exception is a finding.
void try_input(std::string_view input);

inline void require(bool holds, const char* rule) {
    if (!holds) {
        std::fprintf(stderr, "broken rule: %s\n", rule);
        std::abort();
    }
}

/// The path of a file in memory that holds `bytes` until the next call.
inline std::string as_file(std::string_view bytes) {
    static const int descriptor = memfd_create("input", 0);
    require(ftruncate(descriptor, 0) == 0 &&
                pwrite(descriptor, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
            "the input can be stored");
    return clweave::cat("/proc/self/fd/", descriptor);
}

} // namespace fuzz

// NOLINTBEGIN(misc-definitions-in-headers): a target is one unit
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
    if (const char* corpus = std::getenv("CLWEAVE_FUZZ_CORPUS")) {
        int number = 0;
        for (const std::string& seed : fuzz::seeds()) {
            std::ofstream(clweave::cat(corpus, "/seed", number++)) << seed;
        }
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    try {
        fuzz::try_input({reinterpret_cast<const char*>(data), size});
    } catch (const clweave::Error& error) {
        fuzz::require(*error.what() != '\0', "a refusal has a message");
    }
    return 0;
}
// NOLINTEND(misc-definitions-in-headers)
