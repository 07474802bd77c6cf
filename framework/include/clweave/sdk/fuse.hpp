// The fusable forms as C++ values; abi/fuse.h gives each field's meaning.
#pragma once

#include <clweave/abi/fuse.h>
#include <clweave/sdk/code.hpp>
#include <clweave/sdk/stage.hpp>

namespace clweave {

struct Point {
    int32_t form = CLW_POINT_VALUE;
    int32_t cost = 0;
    std::string declarations;
    std::string body;
    std::string scatter;
    std::string failure;
    std::vector<Table> tables;
    Levels levels;
    int64_t overlap_hop = 0;

    static Point value(std::string body, int32_t cost = 1) {
        Point point;
        point.body = std::move(body);
        point.cost = cost;
        return point;
    }

    static Point gather(std::string body, std::string scatter = "") {
        Point point = value(std::move(body), 0);
        point.form = CLW_POINT_GATHER;
        point.scatter = std::move(scatter);
        return point;
    }

    static Point reshape() {
        Point point;
        point.form = CLW_POINT_RESHAPE;
        return point;
    }
};

struct Anchor {
    uint64_t inputs = ~uint64_t{0};
    uint64_t outputs = ~uint64_t{0};
    double reads = 1;
    bool in_order = false;
};

struct Row {
    int32_t lanes = 0;
    int32_t input_run = 1;
    int32_t output_run = 1;
    int32_t registers = 0;
    int64_t local_bytes = 0;
    std::string declarations;
    std::string body;
    std::vector<Table> tables;
};

/// The slots that each lane has for a row; see clw_row.
constexpr int64_t row_slots(int64_t length, int64_t lanes, int64_t run) {
    return length == 1 ? 1 : run * ceil_div(length, run * lanes);
}

struct Fold {
    int64_t count = 0;
    int64_t leaf = 0;
    int64_t inner = 0;
    std::string declarations;
    std::string first;
    std::string next;
};

/// An expression option as a value point, and the dtype that it returns.
struct Expression {
    Dtype dtype;
    Point point;
    uint32_t lengths = 0; ///< see clw_expression
    Levels levels;
};

/// See clw_host.compile_expression.
inline Expression compile_expression(const Stage& stage, const char* option,
                                     const ArrayType& output, const Device* device = nullptr,
                                     std::optional<Dtype> cast = std::nullopt) {
    const clw_array type = to_c(output);
    const clw_expression* c = nullptr;
    detail::check(detail::host->compile_expression(
        stage.raw, option, &type, cast ? static_cast<clw_dtype>(*cast) : -1, device, &c));
    Point point = Point::value(c->body, c->cost);
    point.declarations = text_or_empty(c->declarations);
    point.failure = text_or_empty(c->failure);
    return {static_cast<Dtype>(c->dtype), point,
            c->struct_size > offsetof(clw_expression, lengths) ? c->lengths : 0,
            from_c(c->struct_size > offsetof(clw_expression, levels) ? c->levels : nullptr)};
}

namespace detail {

inline const char* text_or_null(const std::string& text) {
    return text.empty() ? nullptr : text.c_str();
}

inline const clw_table* const* to_c(const std::vector<Table>& tables, Arena& arena) {
    return arena.list(tables, [&](const Table& table) { return arena.keep(clweave::to_c(table)); });
}

inline clw_point to_c(const Point& p, Arena& arena) {
    return {sizeof(clw_point),
            p.form,
            p.cost,
            p.declarations.c_str(),
            p.body.c_str(),
            text_or_null(p.scatter),
            text_or_null(p.failure),
            p.tables.size(),
            to_c(p.tables, arena),
            arena.keep(clweave::to_c(p.levels)),
            p.overlap_hop};
}

inline clw_anchor to_c(const Anchor& a, Arena& /*arena*/) {
    return {sizeof(clw_anchor), a.inputs, a.outputs, a.reads, a.in_order ? 1 : 0};
}

inline clw_row to_c(const Row& r, Arena& arena) {
    return {sizeof(clw_row),        r.lanes,        r.input_run,
            r.output_run,           r.registers,    r.local_bytes,
            r.declarations.c_str(), r.body.c_str(), r.tables.size(),
            to_c(r.tables, arena)};
}

inline clw_fold to_c(const Fold& f, Arena& /*arena*/) {
    return {sizeof(clw_fold),       f.count,         f.leaf,        f.inner,
            f.declarations.c_str(), f.first.c_str(), f.next.c_str()};
}

} // namespace detail
} // namespace clweave
