// An operation's C++ callbacks, and the C extensions that call them.
#pragma once

#include <clweave/plugin.h>
#include <clweave/sdk/compute.hpp>
#include <clweave/sdk/examples.hpp>
#include <clweave/sdk/expand.hpp>
#include <clweave/sdk/fuse.hpp>
#include <clweave/sdk/io.hpp>
#include <clweave/sdk/split.hpp>
#include <clweave/sdk/stream.hpp>
#include <clweave/sdk/tune.hpp>

namespace clweave {

/// What `infer` returns: one type, several, or for a sink {}.
struct Outputs {
    std::vector<ArrayType> types;

    Outputs() = default;
    Outputs(ArrayType type) : types{std::move(type)} {}
    Outputs(std::vector<ArrayType> list) : types(std::move(list)) {}
};

/// Describes a stage in a fusable form, or declines with nullopt.
template <class Form, class... Extra>
using Describe = std::function<std::optional<Form>(const Stage&, const Device&, Extra...)>;

struct Callbacks {
    std::function<Outputs(const Stage&)> infer;
    std::function<void(const Stage&, Subgraph&)> expand;
    std::function<std::unique_ptr<Source>(const Stage&)> source;
    std::function<AxisOrder(const Stage&)> order;
    std::function<std::unique_ptr<Sink>(const Stage&)> sink;
    std::function<Enqueue(const Stage&, Builder&)> prepare;
    Describe<Point> point;
    Describe<Anchor> anchor;
    Describe<Row, int32_t, int32_t> row;
    Describe<Fold> fold;
    std::function<bool(const Stage&, const Stage&, const Device&)> accepts_pair;
    std::function<Enqueue(const Stage&, const Stage&, Builder&)> prepare_pair;
    std::function<void(const Stage&, Piece&)> split;
    std::function<Streaming(const Stage&)> stream;
    std::function<bool(const Stage&)> live;
    std::function<bool(const Stage&)> placement;
    std::function<void(const Stage&, const Device&, Search&)> tune;
    std::function<std::string(const Device&)> workload;
    std::vector<Example> examples;
};

namespace detail {

inline const Callbacks& callbacks(const clw_stage* stage) {
    return *static_cast<const Callbacks*>(stage->user);
}

template <class State> void destroy(void* state) { delete static_cast<State*>(state); }

inline clw_status infer(const clw_stage* stage, clw_outputs* outputs) {
    return guarded([&] {
        const auto& function = callbacks(stage).infer;
        for (const ArrayType& type : (function ? function(Stage(*stage)) : Outputs()).types) {
            const clw_array c = clweave::to_c(type);
            check(outputs->add(outputs, &c));
        }
    });
}

inline constexpr clw_expand expand_extension{
    sizeof(clw_expand), [](const clw_stage* stage, const clw_device* device, clw_subgraph* c) {
        return guarded([&] {
            Subgraph subgraph(*c, *device);
            callbacks(stage).expand(Stage(*stage), subgraph);
        });
    }};

inline constexpr clw_source source_extension{
    sizeof(clw_source),
    [](const clw_stage* stage, void** state, int32_t* access) {
        return guarded([&] {
            auto source = callbacks(stage).source(Stage(*stage));
            *access = static_cast<int32_t>(source->access());
            *state = source.release();
        });
    },
    [](void* state, const clw_region* region, void* data, int64_t* rows) {
        return guarded([&] {
            *rows = static_cast<Source*>(state)
                        ->read(from_c(*region), static_cast<std::byte*>(data))
                        .value_or(*rows);
        });
    },
    destroy<Source>,
    [](void* state, const clw_region* region, void* data, clw_arrival* arrival) {
        return guarded([&] {
            static_cast<Source*>(state)->read_arrived(from_c(*region),
                                                      static_cast<std::byte*>(data), *arrival);
        });
    }};

inline constexpr clw_order order_extension{
    sizeof(clw_order), [](const clw_stage* c, int32_t* axes) {
        return guarded([&] {
            const Stage stage(*c);
            const AxisOrder order = callbacks(c).order(stage);
            if (!order.empty() &&
                !std::ranges::is_permutation(order, column_major(stage.output().rank()))) {
                throw failure("the order [", join(order), "] does not list each axis once");
            }
            std::ranges::copy(order, axes);
        });
    }};

struct OpenSink {
    std::unique_ptr<Sink> sink;
    size_t inputs;
    Placement placement;
};

inline constexpr clw_placement placement_extension{
    sizeof(clw_placement),
    [](const clw_stage* stage, int32_t* offered) {
        return guarded([&] { *offered = callbacks(stage).placement(Stage(*stage)) ? 1 : 0; });
    },
    [](void* state, int32_t for_all_hosts, const char** path, int64_t* offset) {
        return guarded([&] {
            auto& open = *static_cast<OpenSink*>(state);
            open.placement = open.sink->place(for_all_hosts != 0);
            *path = open.placement.path.c_str();
            *offset = open.placement.offset;
        });
    }};

inline constexpr clw_sink sink_extension{
    sizeof(clw_sink),
    [](const clw_stage* stage, void** state, int32_t* access) {
        return guarded([&] {
            auto sink = callbacks(stage).sink(Stage(*stage));
            *access = static_cast<int32_t>(sink->access());
            *state = std::make_unique<OpenSink>(OpenSink{std::move(sink), stage->input_count, {}})
                         .release();
        });
    },
    [](void* state, const clw_region* const* regions, const void* const* data) {
        return guarded([&] {
            const auto& open = *static_cast<OpenSink*>(state);
            std::vector<Block> blocks;
            for (size_t k = 0; k < open.inputs; ++k) {
                blocks.push_back({from_c(*regions[k]), static_cast<const std::byte*>(data[k])});
            }
            open.sink->write(blocks);
        });
    },
    [](void* state) { return guarded([&] { static_cast<OpenSink*>(state)->sink->finish(); }); },
    [](void* state) { return guarded([&] { static_cast<OpenSink*>(state)->sink->commit(); }); },
    destroy<OpenSink>};

inline constexpr clw_compute compute_extension{
    sizeof(clw_compute),
    [](const clw_stage* stage, clw_builder* c, void** state) {
        return guarded([&] {
            Builder builder(*c);
            *state = std::make_unique<Enqueue>(callbacks(stage).prepare(Stage(*stage), builder))
                         .release();
        });
    },
    [](void* state, clw_queue* c) {
        return guarded([&] {
            Queue queue(*c);
            (*static_cast<Enqueue*>(state))(queue);
        });
    },
    destroy<Enqueue>};

template <auto member, class C, class... Extra>
clw_status describe(const clw_stage* stage, const clw_device* device, Extra... extra,
                    clw_status (*emit)(void*, const C*), void* sink) {
    return guarded([&] {
        if (const auto form = (callbacks(stage).*member)(Stage(*stage), *device, extra...)) {
            Arena arena;
            const C c = to_c(*form, arena);
            check(emit(sink, &c));
        }
    });
}

inline constexpr clw_point_extension point_extension{sizeof(clw_point_extension),
                                                     describe<&Callbacks::point, clw_point>};
inline constexpr clw_anchor_extension anchor_extension{sizeof(clw_anchor_extension),
                                                       describe<&Callbacks::anchor, clw_anchor>};
inline constexpr clw_row_extension row_extension{
    sizeof(clw_row_extension), describe<&Callbacks::row, clw_row, int32_t, int32_t>};
inline constexpr clw_fold_extension fold_extension{sizeof(clw_fold_extension),
                                                   describe<&Callbacks::fold, clw_fold>};

inline constexpr clw_pair_extension pair_extension{
    sizeof(clw_pair_extension),
    [](const clw_stage* first, const clw_stage* second, const clw_device* device, int32_t* yes) {
        return guarded([&] {
            *yes = callbacks(first).accepts_pair(Stage(*first), Stage(*second), *device) ? 1 : 0;
        });
    },
    [](const clw_stage* first, const clw_stage* second, clw_builder* c, void** state) {
        return guarded([&] {
            Builder builder(*c);
            *state = std::make_unique<Enqueue>(
                         callbacks(first).prepare_pair(Stage(*first), Stage(*second), builder))
                         .release();
        });
    }};

inline constexpr clw_split split_extension{
    sizeof(clw_split), [](const clw_stage* stage, clw_piece* c) {
        return guarded([&] {
            Piece piece{from_c(*c->output), {}};
            for (size_t port = 0; port < stage->input_count; ++port) {
                piece.inputs.push_back(from_c(*c->inputs[port]));
            }
            callbacks(stage).split(Stage(*stage), piece);
            *c->output = clweave::to_c(piece.output);
            for (size_t port = 0; port < stage->input_count; ++port) {
                *c->inputs[port] = clweave::to_c(piece.inputs.at(port));
            }
            c->work = piece.work;
        });
    }};

inline constexpr clw_stream stream_extension{
    sizeof(clw_stream),
    [](const clw_stage* stage, clw_status (*emit)(void*, const clw_streaming*), void* sink) {
        return guarded([&] {
            Arena arena;
            const clw_streaming c = to_c(callbacks(stage).stream(Stage(*stage)), arena);
            check(emit(sink, &c));
        });
    }};

inline constexpr clw_live live_extension{
    sizeof(clw_live), [](const clw_stage* stage, int32_t* live) {
        return guarded([&] { *live = callbacks(stage).live(Stage(*stage)) ? 1 : 0; });
    }};

inline constexpr clw_tune tune_extension{
    sizeof(clw_tune),
    [](const clw_stage* stage, const clw_device* device, clw_search* c) {
        return guarded([&] {
            Search search(*c);
            if (callbacks(stage).tune) {
                callbacks(stage).tune(Stage(*stage), *device, search);
            }
        });
    },
    [](const void* user, const clw_device* device) {
        thread_local std::string text;
        const auto& workload = static_cast<const Callbacks*>(user)->workload;
        text.clear();
        guarded([&] { text = workload ? workload(*device) : ""; });
        return text_or_null(text);
    }};

inline constexpr clw_examples examples_extension{
    sizeof(clw_examples),
    [](const void* user, clw_status (*emit)(void*, const clw_example*), void* sink) {
        return guarded([&] {
            for (const Example& example : static_cast<const Callbacks*>(user)->examples) {
                const clw_example c{sizeof c, example.stages.c_str(), example.tolerance};
                check(emit(sink, &c));
            }
        });
    }};

inline const void* extension(const void* user, const char* name) {
    const auto& has = *static_cast<const Callbacks*>(user);
    const std::initializer_list<std::pair<std::string_view, const void*>> offered{
        {CLW_EXTENSION_EXPAND, has.expand ? &expand_extension : nullptr},
        {CLW_EXTENSION_SOURCE, has.source ? &source_extension : nullptr},
        {CLW_EXTENSION_ORDER, has.order ? &order_extension : nullptr},
        {CLW_EXTENSION_SINK, has.sink ? &sink_extension : nullptr},
        {CLW_EXTENSION_PLACEMENT, has.placement ? &placement_extension : nullptr},
        {CLW_EXTENSION_COMPUTE, has.prepare ? &compute_extension : nullptr},
        {CLW_EXTENSION_POINT, has.point ? &point_extension : nullptr},
        {CLW_EXTENSION_ANCHOR, has.anchor ? &anchor_extension : nullptr},
        {CLW_EXTENSION_ROW, has.row ? &row_extension : nullptr},
        {CLW_EXTENSION_FOLD, has.fold ? &fold_extension : nullptr},
        {CLW_EXTENSION_PAIR, has.prepare_pair ? &pair_extension : nullptr},
        {CLW_EXTENSION_SPLIT, has.split ? &split_extension : nullptr},
        {CLW_EXTENSION_STREAM, has.stream ? &stream_extension : nullptr},
        {CLW_EXTENSION_LIVE, has.live ? &live_extension : nullptr},
        {CLW_EXTENSION_EXAMPLES, has.examples.empty() ? nullptr : &examples_extension},
        {CLW_EXTENSION_TUNE, has.tune || has.workload ? &tune_extension : nullptr}};
    for (const auto& [known, table] : offered) {
        if (known == name) {
            return table;
        }
    }
    return nullptr;
}

} // namespace detail
} // namespace clweave
