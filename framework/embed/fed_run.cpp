#include "embed/fed_run.hpp"

namespace clweave {

/// A live sink that keeps a stream's rows until the caller takes them.
class RowCollector {
  public:
    explicit RowCollector(ArrayType type)
        : type_(std::move(type)), axis_(stream_axis(type_).value()) {
        operation_.callbacks.user = this;
        operation_.callbacks.infer = [](const clw_stage*, clw_outputs*) { return clw_status{}; };
        operation_.callbacks.extension = extension;
    }

    RowCollector(const RowCollector&) = delete;
    RowCollector& operator=(const RowCollector&) = delete;

    [[nodiscard]] Node node_for(const Graph& graph, ArrayId stream) const {
        return {.operation = &operation_,
                .inputs = {stream},
                .input_names = {"x"},
                .origin = graph.producer_of(stream).origin};
    }

    /// The rows since the last call.
    HostArray take() {
        ArrayType type = type_;
        type.shape[axis_] = std::exchange(rows_, 0);
        StoredArray joined(type, {.axis = axis_});
        for (StoredPiece& piece : std::exchange(pieces_, {})) {
            joined.insert(std::move(piece));
        }
        return {type, joined.view(Region::whole(type.shape))};
    }

  private:
    void add(const clw_region& box, const void* data) {
        Region region = Region::whole(Shape(box.shape, box.shape + box.rank));
        const HostArray copy = HostArray::allocate({type_.dtype, region.shape});
        std::copy_n(static_cast<const std::byte*>(data), copy.type.bytes(), copy.data.get());
        region.start[axis_] = std::exchange(rows_, rows_ + region.shape[axis_]);
        pieces_.push_back({region, copy.data});
    }

    static const void* extension(const void* /*user*/, const char* id) {
        static constexpr clw_live live{sizeof(clw_live), [](const clw_stage*, int32_t* is_live) {
                                           *is_live = 1;
                                           return clw_status{};
                                       }};
        static constexpr clw_sink sink{
            sizeof(clw_sink),
            [](const clw_stage* stage, void** state, int32_t* access) {
                *state = const_cast<void*>(stage->user);
                *access = CLW_ACCESS_ORDERED;
                return clw_status{};
            },
            [](void* state, const clw_region* const* boxes, const void* const* data) {
                return for_plugin(
                    [&] { static_cast<RowCollector*>(state)->add(*boxes[0], data[0]); });
            },
            [](void*) { return clw_status{}; },
            [](void*) { return clw_status{}; },
            [](void*) {}};
        if (std::string_view(id) == CLW_EXTENSION_LIVE) {
            return &live;
        }
        return std::string_view(id) == CLW_EXTENSION_SINK ? &sink : nullptr;
    }

    ArrayType type_;
    size_t axis_;
    LoadedOperation operation_{{"output", "", CLW_OP_UNKNOWN_LENGTH, {{"x", "", ~DtypeSet{}}}}};
    std::vector<StoredPiece> pieces_;
    int64_t rows_ = 0;
};

namespace {

HostArray input_copy(const Pipeline::Input& input, const std::string& id) {
    HostArray copy = HostArray::allocate(type_of(input.layout, "input", id));
    require_memory(input.data, copy.type, "input", id);
    std::copy_n(static_cast<const std::byte*>(input.data), copy.type.bytes(), copy.data.get());
    return copy;
}

// A failure leaves the stages' state undefined, so it ends the stream.
template <class Action>
FedRun::Results advance_stream(PipelineStream::State& state, const FedRun::Blocks& blocks,
                               bool is_last, Action action) {
    return translated([&] {
        refuse_after_fork();
        const std::lock_guard lock(state.mutex);
        if (!state.run) {
            throw invalid("the stream has ended, by `flush` or by an error; start another");
        }
        state.run->check(blocks);
        auto run = std::move(state.run);
        FedRun::Results results = action(*run);
        state.run = is_last ? nullptr : std::move(run);
        return results;
    });
}

} // namespace

FedRun::FedRun(Graph graph, const Request& request, const Blocks& fixed, Workers workers,
               RunOptions options)
    : workers_(workers_for(graph, std::move(workers))), options_(std::move(options)),
      planning_(planning_for(workers_, options_.plan)) {
    if (!options_.checkpoint.empty()) {
        throw invalid("a stream cannot resume, since its blocks are not kept; remove `checkpoint`");
    }
    if (has_streams(graph)) {
        throw invalid("the pipeline also reads a pipe or the network; feed that stage too");
    }
    std::set<ArrayId> streams;
    for (const auto& [id, type] : request.inputs) {
        const ArrayId array = graph.ids.at(id);
        if (fixed.contains(id)) {
            scope_.arrays[array] =
                run_.directory->add({graph.arrays[array], input_copy(fixed.at(id), id).data});
        } else {
            streams.insert(fed_[id] = array);
        }
    }
    const Flow flow = find_flow(graph, streams);
    for (const auto& [id, array] : fed_) {
        if (!flow.inputs.contains(array)) {
            throw invalid("no output and no sink needs the input '", id, "'; leave it out");
        }
    }
    for (const std::string& id : request.outputs) {
        if (const ArrayId array = graph.ids.at(id); flow.streams.contains(array)) {
            growing_[id] = std::make_unique<RowCollector>(graph.arrays[array]);
            graph.nodes.push_back(growing_[id]->node_for(graph, array));
            graph.wanted.erase(array);
        } else {
            others_[id] = array;
        }
    }
    plan_ = plan_streams(find_flow(std::move(graph), streams), planning_.models[0]);
    stages_.emplace(run_, plan_, scope_);
}

FedRun::~FedRun() = default;

void FedRun::check(const Blocks& blocks) const {
    for (const auto& [id, block] : blocks) {
        if (!fed_.contains(id)) {
            throw invalid("the input '", id, "' is not one of this stream's");
        }
        const ArrayType& stream = plan_.flow.graph.arrays[fed_.at(id)];
        const ArrayType type = type_of(block.layout, "input", id);
        if (!agrees_with(type, stream)) {
            throw invalid("the stream '", id, "' is ", stream, " and this block is ", type,
                          "; blocks may differ only in the unknown length");
        }
        require_memory(block.data, type, "input", id);
    }
}

FedRun::Results FedRun::collected() const {
    Results results;
    for (const auto& [id, collector] : growing_) {
        results[id] = result_of(collector->take());
    }
    return results;
}

FedRun::Results FedRun::feed(const Blocks& blocks) {
    for (const auto& [id, block] : blocks) {
        RowBuffer& rows = stages_.value().input(fed_.at(id));
        rows.append(input_copy(block, id).data, block.layout.shape[rows.axis()]);
    }
    stages_.value().advance(true);
    return collected();
}

FedRun::Results FedRun::flush() {
    StreamRun& stages = stages_.value();
    for (const auto& entry : fed_) {
        stages.input(entry.second).has_ended = true;
    }
    stages.advance(true);
    run_rest(run_, stages.finish(), scope_);
    Results results = collected();
    for (const auto& [id, array] : others_) {
        const StoredArray& stored = *scope_.arrays.at(array);
        results[id] = result_of({stored.type(), stored.view(Region::whole(stored.type().shape))});
    }
    JobResult done{.sinks = std::move(run_.sinks)};
    commit_unless_interrupted(done);
    return results;
}

Pipeline::ById<Pipeline::Result>
PipelineStream::feed(const Pipeline::ById<Pipeline::Input>& blocks,
                     const Pipeline::Interrupted& interrupted) const {
    const InterruptScope scope(interrupted);
    return advance_stream(*state_, blocks, false, [&](FedRun& run) { return run.feed(blocks); });
}

Pipeline::ById<Pipeline::Result>
PipelineStream::flush(const Pipeline::Interrupted& interrupted) const {
    const InterruptScope scope(interrupted);
    return advance_stream(*state_, {}, true, [](FedRun& run) { return run.flush(); });
}

} // namespace clweave
