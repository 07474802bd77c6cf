// File formats for `read` and `write`; abi/format.h gives the rules.
//
//     constexpr clw_format pgm = with_reader<PgmReader>(make_format("pgm", "pgm pnm"));
//     plugin.service(CLW_SERVICE_FORMAT, &pgm);
#pragma once

#include <clweave/abi/format.h>
#include <clweave/sdk/io.hpp>
#include <clweave/sdk/stage.hpp>

#include <cstring>

#include <sys/statvfs.h>

namespace clweave {

/// A clw_file. A reader or writer may keep a copy until it is destroyed.
struct FormatFile {
    Stage stage;
    std::string name;
    std::string path;
    bool is_stream;
    bool keep_integers;
    bool is_live;
    int descriptor;

    explicit FormatFile(const clw_file& c)
        : stage(*c.stage), name(c.name), path(text_or_empty(c.path)), is_stream(c.is_stream != 0),
          keep_integers(c.keep_integers != 0),
          is_live(c.struct_size > offsetof(clw_file, descriptor) && c.is_live != 0),
          descriptor(is_live ? c.descriptor : -1) {}

    /// In a writer that knows the least that it will write: refuses what is far beyond the free
    /// space. A file system may compress, so less than twice that space is tried.
    void require_room(int64_t bytes) const {
        struct statvfs disk {};
        if ((is_live ? fstatvfs(descriptor, &disk) : statvfs(path.c_str(), &disk)) != 0 ||
            is_stream || disk.f_blocks == 0) {
            return;
        }
        if (const uint64_t room = disk.f_bavail * disk.f_frsize;
            std::cmp_greater(bytes / 2, room)) {
            throw failure("'", name, "' needs ", bytes >> 20, " MiB, but its disk has ", room >> 20,
                          " MiB free; free some space, or write elsewhere")
                .at("path");
        }
    }
};

/// See clw_contents.
struct Contents {
    ArrayType type;
    Access access = Access::any;
    int32_t sample_axis = -1;
    double full_scale = 0;
    double zero = 0;
    bool is_paired = false;
    AxisOrder order;
    bool may_grow = false;
};

/// A table with no callbacks yet.
constexpr clw_format make_format(const char* name, const char* extensions,
                                 const char* read_options = "", const char* write_options = "",
                                 uint32_t flags = 0) {
    return {sizeof(clw_format), name, extensions, read_options, write_options, flags};
}

/// A second table for a format, which adds extensions that any other table may take.
constexpr clw_format also_for(const char* extensions, clw_format format) {
    format.extensions = extensions;
    format.flags |= CLW_FORMAT_YIELDS;
    return format;
}

namespace detail {

inline void fill(clw_contents& c, const Contents& contents) {
    // The caller may have been built with a shorter clw_array.
    clw_array type = to_c(contents.type);
    type.struct_size = std::min(sizeof type, c.type->struct_size);
    std::memcpy(c.type, &type, type.struct_size);
    c.access = static_cast<int32_t>(contents.access);
    c.sample_axis = contents.sample_axis;
    c.full_scale = contents.full_scale;
    c.zero = contents.zero;
    c.is_paired = contents.is_paired ? 1 : 0;
    if (c.struct_size > offsetof(clw_contents, order) && c.order != nullptr &&
        contents.order.size() == contents.type.rank()) {
        std::ranges::copy(contents.order, c.order);
    }
    if (c.struct_size > offsetof(clw_contents, may_grow)) {
        c.may_grow = contents.may_grow ? 1 : 0;
    }
}

} // namespace detail

/// Adds reading to a format's table. A Reader is made from a FormatFile, and has
/// `Contents contents()`, and `read` and perhaps `read_arrived` as a Source does. Probing makes one
/// and drops it.
template <class Reader> constexpr clw_format with_reader(clw_format format) {
    format.probe = [](const clw_file* file, clw_contents* c) {
        return guarded([&] { detail::fill(*c, Reader(FormatFile(*file)).contents()); });
    };
    format.open_reader = [](const clw_file* file, clw_contents* c, void** state) {
        return guarded([&] {
            auto reader = std::make_unique<Reader>(FormatFile(*file));
            detail::fill(*c, reader->contents());
            *state = reader.release();
        });
    };
    format.read_region = [](void* state, const clw_region* region, void* data, int64_t* rows) {
        return guarded([&] {
            *rows = static_cast<Reader*>(state)
                        ->read(from_c(*region), static_cast<std::byte*>(data))
                        .value_or(*rows);
        });
    };
    format.close_reader = [](void* state) { delete static_cast<Reader*>(state); };
    if constexpr (requires { &Reader::read_arrived; }) {
        format.read_arrived = [](void* state, const clw_region* at, void* data, Arrival* arrival) {
            return guarded([&] {
                static_cast<Reader*>(state)->read_arrived(from_c(*at),
                                                          static_cast<std::byte*>(data), *arrival);
            });
        };
    }
    return format;
}

/// Adds writing to a format's table. A Writer is a Sink that is made from a FormatFile, and has
/// `static void check(const FormatFile&)`. It is never asked to commit.
template <class Writer> constexpr clw_format with_writer(clw_format format) {
    struct Open {
        explicit Open(const FormatFile& file) : writer(file), inputs(file.stage.inputs.size()) {}
        Writer writer;
        size_t inputs;
    };
    format.check_writer = [](const clw_file* file) {
        return guarded([&] { Writer::check(FormatFile(*file)); });
    };
    format.open_writer = [](const clw_file* file, void** state, int32_t* access) {
        return guarded([&] {
            auto open = std::make_unique<Open>(FormatFile(*file));
            *access = static_cast<int32_t>(open->writer.access());
            *state = open.release();
        });
    };
    format.write_region = [](void* state, const clw_region* const* at, const void* const* data) {
        return guarded([&] {
            auto& open = *static_cast<Open*>(state);
            std::vector<Block> blocks;
            for (size_t k = 0; k < open.inputs; ++k) {
                blocks.push_back({from_c(*at[k]), static_cast<const std::byte*>(data[k])});
            }
            open.writer.write(blocks);
        });
    };
    format.finish_writer = [](void* state) {
        return guarded([&] { static_cast<Open*>(state)->writer.finish(); });
    };
    format.close_writer = [](void* state) { delete static_cast<Open*>(state); };
    return format;
}

} // namespace clweave
