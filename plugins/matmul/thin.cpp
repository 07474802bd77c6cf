#include "kernels.hpp"
#include "methods.hpp"

#include <bit>

namespace clweave::matmul {
namespace {

constexpr int64_t most_columns = 8;
constexpr int64_t chain_turns = 8;

/// See thin.cl.
struct Stream {
    int64_t group = 1;
    int64_t lanes = 1;
    int64_t rows = 1;
    int64_t depth = 1;
    int64_t ways = 1;
    bool operator==(const Stream&) const = default;
};

int64_t power_above(int64_t x) { return power_below(2 * x - 1); }

/// Keeps about `vectors` vector registers of sums.
Stream cpu_stream(const Product& p, const Device& device, int64_t vectors) {
    const int64_t run = power_below(vectors / p.n()) * device.vector_bytes / size_of(p.dtype);
    Stream stream{.group = std::min<int64_t>(device.max_group_size, 8)};
    if (p.a.along_k) {
        stream.ways = stream.depth = power_below(std::min(run, p.k / 4));
    } else {
        stream.rows = power_below(std::min(run, p.m()));
    }
    return stream;
}

/// Gives each lane about `turns` turns, within what keeps the loads of A together.
Stream gpu_stream(const Product& p, const Device& device, int64_t turns) {
    Stream stream;
    // Several rows share each load of a B that has several columns.
    stream.rows = p.a.along_k && p.n() == 1 ? 1 : power_below(std::min(p.strip(), p.m()));
    stream.depth = p.a.along_k ? power_below(std::min(p.strip(), p.k)) : 1;
    const int64_t local_items = device.local_bytes / (stream.rows * p.n() * size_of(p.dtype));
    stream.group = power_below(std::min({int64_t{256}, device.max_group_size, local_items}));
    const int64_t loads = p.k / stream.depth;
    const int64_t abreast = std::min<int64_t>(power_above(ceil_div(p.m(), stream.rows)), 32);
    const int64_t least = p.a.along_k ? std::min<int64_t>(loads / 2, 8) : 1;
    int64_t most = p.a.along_k ? stream.group : stream.group / abreast;
    if (p.a.along_k && p.n() > 1) {
        // Jobs in one warp share their loads of B, so each gets only the lanes that fill the
        // device.
        const int64_t jobs = p.batches() * ceil_div(p.m(), stream.rows);
        most = std::min(most, std::max<int64_t>(device.compute_units * 256 / jobs, 8));
    }
    stream.lanes = power_below(std::min(std::max(loads / turns, least), most));
    return stream;
}

int64_t thin_jobs(const Product& p, const Stream& s) {
    return p.batches() * ceil_div(p.m(), s.rows);
}

Slices thin_slices(const Product& p, const Device& device, const Stream& s) {
    const bool cpu = device.kind == CLW_DEVICE_CPU;
    const int64_t wanted = device.compute_units * (cpu ? 32 : 2048) / (thin_jobs(p, s) * s.lanes);
    const int64_t chain = chain_turns * s.lanes * s.depth;
    // A CPU that walks down columns takes few rows at a time, and comes back while they are cached.
    const int64_t chains = cpu && !p.a.along_k ? 32 : 64;
    return slice_k(p, {wanted, 4 * chain, chains * chain, chain});
}

Enqueue build_thin(Builder& builder, const Product& whole, const Product& p, const Stream& s) {
    const bool cpu = builder.device().kind == CLW_DEVICE_CPU;
    const int64_t jobs = thin_jobs(p, s);
    const Slices slices = thin_slices(whole, builder.device(), s);
    const auto source = render(kernels::thin, {{"group", s.group},
                                               {"lanes", s.lanes},
                                               {"rows", s.rows},
                                               {"columns", p.n()},
                                               {"depth", s.depth},
                                               {"ways", s.ways},
                                               {"unroll", cpu ? 1 : chain_turns}});
    return build_passes(builder, p, slices,
                        {{.kernel = {"matmul_thin", source, {s.group}},
                          .groups = ceil_div(jobs * slices.count, s.group / s.lanes),
                          .arguments = {jobs * slices.count},
                          .run_a = p.a.along_k ? s.depth : s.rows,
                          .run_b = p.b.along_k ? s.depth : p.n(),
                          .run_out = p.n()}});
}

Variant thin_variant(const Product& p, const Stream& s) {
    Variant variant{cat("one pass over the larger operand, in blocks of ", s.rows, 'x', s.depth,
                        " on ", s.lanes, s.lanes == 1 ? " lane" : " lanes"),
                    p.batches() / p.a.matrices(),
                    ceil_div(p.m(), s.rows) * p.batches() / p.b.matrices(),
                    [p, s](Builder& builder, const Product& part) {
                        return build_thin(builder, p, p.swapped ? swapped(part) : part, s);
                    }};
    if (p.swapped) {
        std::swap(variant.reads_a, variant.reads_b);
    }
    return variant;
}

} // namespace

Method thin_method(const Product& product, const Device& device) {
    const Product p = product.m() < product.n() ? swapped(product) : product;
    if (p.n() > most_columns) {
        return {};
    }
    std::vector<Stream> streams;
    for (const int64_t size : {4, 2, 8}) {
        const Stream stream = device.kind == CLW_DEVICE_CPU
                                  ? cpu_stream(p, device, size)
                                  : gpu_stream(p, device, 2 * size * size);
        if (std::ranges::count(streams, stream) == 0) {
            streams.push_back(stream);
        }
    }
    const Stream& usual = streams[0];
    Method method{cat("thin ", usual.rows, 'x', usual.depth, 'x', usual.lanes), {}};
    for (const Stream& stream : streams) {
        method.variants.push_back(thin_variant(p, stream));
    }
    return method;
}

} // namespace clweave::matmul
