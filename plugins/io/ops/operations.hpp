// The callbacks of `read`, `write` and `print`, and how the first two choose a format.
#pragma once

#include <clweave/sdk/expand.hpp>
#include <clweave/sdk/format.hpp>

namespace clweave::io {

/// With `keep_integers`, the private `read_integers`: samples as the file stores them.
ArrayType infer_read(const Stage& stage, bool keep_integers);
std::unique_ptr<Source> open_read(const Stage& stage, bool keep_integers);
AxisOrder order_of_read(const Stage& stage);
void expand_read(const Stage& stage, Subgraph& graph);

inline bool is_live(const Stage& stage) { return stage.has("live") && stage.flag("live"); }

void check_write(const Stage& stage);
void expand_write(const Stage& stage, Subgraph& graph);
bool is_packed_write(const Stage& stage);
std::unique_ptr<Sink> open_write(const Stage& stage);

void check_print(const Stage& stage);
std::unique_ptr<Sink> open_print(const Stage& stage);

inline Shape without_first(const Shape& shape) {
    return {shape.begin() + (shape.empty() ? 0 : 1), shape.end()};
}

enum class Direction { read, write };

/// The format that the stage names, or else that of the path's extension; "-" is raw.
/// Refuses options that do not apply to it.
clw_format choose_format(const Stage& stage, const std::string& path, Direction direction);

/// The files that the format writes for `path`; see CLW_FORMAT_FILE_SET.
std::vector<std::string> output_paths(const clw_format& format, const std::string& path);

} // namespace clweave::io
