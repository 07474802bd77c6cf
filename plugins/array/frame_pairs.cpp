// pair_frames and unpair_power, with which one complex transform serves two real frames of a mean
// power spectrum. With Z = X + i Y, |Z[k]|^2 + |Z[-k]|^2 is 2 |X[k]|^2 + 2 |Y[k]|^2.
#include "operations.hpp"

namespace clweave::arrays {
namespace {

bool pairs(const Stage& stage) { return stage.flag("when") && !is_complex(stage.input().dtype); }

ArrayType infer_pairs(const Stage& stage) {
    const ArrayType& x = stage.input();
    if (stage.value("when").kind != CLW_VALUE_BOOL) {
        throw invalid("'when' must be true or false; write a comparison").at("when");
    }
    require_frames(x);
    if (!pairs(stage)) {
        return x;
    }
    ArrayType result = x.with(complex_of(stage.floating(x.dtype)));
    result.shape[x.rank() - 2] = ceil_div(x.needed_length(x.rank() - 2), 2);
    result.axes[x.rank() - 2].step *= 2;
    return result;
}

Point pairs_point(const Stage& stage, const Device& /*device*/) {
    if (!pairs(stage)) {
        return Point::reshape();
    }
    const ArrayType& x = stage.input();
    const size_t axis = x.rank() - 2;
    const auto part = [&](const std::string& frame) {
        auto from = coordinate_names(x.rank());
        from[axis] = frame;
        return converted(element(from), x.dtype, real_of(stage.output().dtype));
    };
    // A load that always happens costs less than one under a condition.
    return Point::gather(
        cat("const clw_index first = 2 * i", axis, ", is_whole = first + 1 < ",
            length_text(x.shape[axis], few_rows), ";\nconst clw_out z = (clw_out)(", part("first"),
            ", ", part("first + is_whole"), ");\nreturn (clw_out)(z.x, is_whole ? z.y : 0);"));
}

void split_pairs(const Stage& stage, Piece& piece) {
    const size_t axis = stage.input().rank() - 2;
    const int64_t each = pairs(stage) ? 2 : 1;
    piece.follow_except(0, axis);
    piece.inputs[0].set(axis, each * piece.output.start[axis],
                        std::min(each * piece.output.end(axis), stage.input().shape[axis]));
}

bool unpairs(const Stage& stage) { return stage.integer("pairs") != stage.integer("frames"); }

ArrayType infer_unpaired(const Stage& stage) {
    ArrayType result = stage.input();
    if (unpairs(stage)) {
        const size_t axis = last_axis(result);
        const int64_t size = result.needed_length(axis);
        result.shape[axis] = std::min(size / 2 + 1, size);
        result.axes[axis].period = 0;
    }
    return result;
}

Point unpaired_point(const Stage& stage, const Device& /*device*/) {
    if (!unpairs(stage)) {
        return Point::reshape();
    }
    const ArrayType& x = stage.input();
    auto mirror = coordinate_names(x.rank());
    mirror.back() = cat(mirror.back(), " == 0 ? 0 : ", x.shape.back(), " - ", mirror.back());
    const auto count = [&](const char* option) {
        return cat("(clw_out)", length_text(stage.integer(option), few_rows));
    };
    return Point::gather(cat("return (", element(coordinate_names(x.rank())), " + ",
                             element(mirror), ") * (", count("pairs"), " / (2 * ", count("frames"),
                             "));"));
}

} // namespace

void add_frame_pairs(Plugin& plugin) {
    plugin
        .operation("pair_frames",
                   "Makes each two real frames of [..., frames, size] the parts of a complex one, "
                   "with zeros after an odd last. Complex frames pass unchanged.")
        .flags(CLW_OP_LATER_BUILT_IN)
        .stream()
        .input("x")
        .option<option::Number>("when", true,
                                "A comparison; if it is false, any frames pass unchanged")
        .infer(infer_pairs)
        .point(pairs_point)
        .split(split_pairs);

    plugin
        .operation(
            "unpair_power",
            "Turns the mean power spectrum of pair_frames' results into that of the real "
            "frames, with size // 2 + 1 bins. It changes nothing if `pairs` equals `frames`.")
        .flags(CLW_OP_LATER_BUILT_IN)
        .stream([](const Stage& stage) {
            return unpairs(stage) ? stream_across(stage.input(), {last_axis(stage.input())})
                                  : Streaming{};
        })
        .input("x", real_types)
        .required<int64_t>("frames", "How many pair_frames took", positive_length)
        .required<int64_t>("pairs", "How many it gave", positive_length)
        .infer(infer_unpaired)
        .point(unpaired_point)
        .split([](const Stage& stage, Piece& piece) {
            piece.follow_except(0, stage.input().rank() - 1);
        });
}

} // namespace clweave::arrays
