#include "program/traffic.hpp"

#include "core/system.hpp"
#include "program/copies.hpp"

#include <fmt/core.h>

namespace clweave {
namespace {

// Follows the rules of run/chunk_runner.cpp, with boxes in place of data.
class TrafficModel {
  public:
    explicit TrafficModel(const Planning& planning)
        : sent(planning.ranks), received(planning.ranks), planning_(planning) {
        for (int64_t k = 0, count = planning.models[0].workers; k < count; ++k) {
            workers_.push_back({static_cast<int>(k * planning.ranks / count)});
        }
    }

    void run(const Program& program) {
        for (const Step& step : program.steps) {
            if (const auto* map = std::get_if<Map>(&step.action)) {
                run_map(*map, routes(program, map->sinks));
            } else if (const auto* copy = std::get_if<Exchange>(&step.action)) {
                exchange(program.graph, *copy);
            } else if (const auto* repeat = std::get_if<Repeat>(&step.action)) {
                loop(*repeat);
            } else if (const auto* call = std::get_if<HostCall>(&step.action)) {
                finish_sink(program, call->node);
            } else {
                is_partial = true;
            }
        }
    }

    std::vector<double> sent;
    std::vector<double> received;
    bool is_partial = false; ///< some steps are planned only during the run

  private:
    using Box = std::tuple<ArrayId, int, Shape, Shape>;

    // The inputs of those sinks that only rank 0 can write.
    std::set<ArrayId> routes(const Program& program, const std::vector<NodeId>& sinks) {
        std::set<ArrayId> returned;
        for (const NodeId id : sinks) {
            const Node& node = program.graph.nodes[id];
            written_.insert(id);
            if (!offers_placement(program.graph, node)) {
                returned.insert(node.inputs.begin(), node.inputs.end());
            }
        }
        return returned;
    }

    void move(size_t from, size_t to, double bytes) {
        if (workers_[from].rank != workers_[to].rank) {
            sent[workers_[from].rank] += bytes;
            received[workers_[to].rank] += bytes;
        }
    }

    void fetch(const Graph& graph, ArrayId array, const Region& region, size_t reader) {
        const auto size = static_cast<double>(size_of(graph.arrays[array].dtype));
        for (const auto& [box, holder] : held_[array]) {
            move(holder, reader, size * static_cast<double>(intersection(box, region).count()));
        }
    }

    void run_map(const Map& map, const std::set<ArrayId>& returned) {
        const Graph& graph = map.schedule->graph;
        const Phase& phase = map.phase();
        const auto homes = find_homes(graph, map.loads, held_, workers_, !map.stored.empty());
        is_partial = is_partial || (homes.empty() && phase.chunks() > 1);
        std::set<ArrayId> rereads;
        for (const auto& [array, box] : phase.loads) {
            loaded_[array] += static_cast<double>(phase.chunks() * element_count(box));
            if (loaded_[array] >
                passes_worth_keeping * static_cast<double>(graph.bounded(array).count())) {
                rereads.insert(array);
            }
        }
        Holdings made;
        for (size_t chunk = 0, next = 0; chunk < homes.size(); ++chunk) {
            const size_t worker =
                homes[chunk] != no_worker ? homes[chunk] : next++ % workers_.size();
            for (const auto& [array, region, is_needed] : map.loads[chunk]) {
                if (!rereads.contains(array) ||
                    fetched_.emplace(array, workers_[worker].rank, region.start, region.shape)
                        .second) {
                    fetch(graph, array, region, worker);
                }
            }
            for (const ArrayId target : phase.targets.arrays) {
                const ArrayType type = graph.bounded(target);
                const Region region =
                    phase.region(static_cast<int64_t>(chunk)).value_or(Region::whole(type.shape));
                const bool is_small = type.bytes() <= most_returned_bytes;
                if (is_small || returned.contains(target)) {
                    move(worker, 0, static_cast<double>(region.count() * size_of(type.dtype)));
                }
                made[target].push_back({region, is_small ? 0 : worker});
            }
        }
        for (auto& [array, boxes] : made) {
            join_boxes(boxes, std::mem_fn(&HeldBox::worker));
            replace(array, std::move(boxes));
        }
    }

    void replace(ArrayId array, std::vector<HeldBox> boxes) {
        held_[array] = std::move(boxes);
        loaded_.erase(array);
        std::erase_if(fetched_, [&](const Box& box) { return std::get<0>(box) == array; });
    }

    void exchange(const Graph& graph, const Exchange& copy) {
        if (copy.grain && is_source(graph.producer_of(copy.array))) {
            run_map(exchange_map(graph, copy, graph.arrays[copy.array], planning_), {});
        }
    }

    // After a few steps, each is like the one before.
    void loop(const Repeat& repeat) {
        constexpr int64_t most_followed = 5;
        for (const Repeat::Carried& carried : repeat.carried) {
            replace(carried.inside, carried.first ? held_[*carried.first] : std::vector<HeldBox>());
        }
        for (int64_t step = 1; step <= std::min(repeat.times, most_followed); ++step) {
            const auto before = std::pair(sent, received);
            run(*repeat.body);
            const auto left = static_cast<double>(step == most_followed ? repeat.times - step : 0);
            for (size_t rank = 0; rank < sent.size(); ++rank) {
                sent[rank] += left * (sent[rank] - before.first[rank]);
                received[rank] += left * (received[rank] - before.second[rank]);
            }
            for (const Repeat::Carried& carried : repeat.carried) {
                replace(carried.inside, held_[carried.next]);
            }
        }
        for (const Repeat::Carried& carried : repeat.carried) {
            if (carried.last) {
                replace(*carried.last, held_[carried.inside]);
            }
        }
    }

    void finish_sink(const Program& program, NodeId id) {
        const Graph& graph = program.graph;
        const Node& node = graph.nodes[id];
        if (!node.is_sink() || written_.contains(id)) {
            return;
        }
        for (const ArrayId input : node.inputs) {
            if (offers_placement(graph, node)) {
                const auto boxes = held_[input];
                run_map(writing_map(graph, input, graph.arrays[input], planning_), {});
                replace(input, boxes);
            } else {
                fetch(graph, input, Region::whole(graph.bounded(input).shape), 0);
            }
        }
    }

    const Planning& planning_;
    std::vector<Capacity> workers_;
    Holdings held_;
    std::map<ArrayId, double> loaded_; ///< elements
    std::set<Box> fetched_;
    std::set<NodeId> written_;
};

} // namespace

std::string traffic_text(const Program& program, const Planning& planning) {
    TrafficModel model(planning);
    model.run(program);
    const auto bytes = [](double count) {
        return byte_text(static_cast<int64_t>(std::min(count, 0x1p62)));
    };
    std::string text =
        fmt::format("Traffic between {} ranks{}\n{:>6} {:>12} {:>12}\n", planning.ranks,
                    model.is_partial ? ", as far as it is known before the run" : "", "rank",
                    "sends", "receives");
    for (size_t rank = 0; rank < model.sent.size(); ++rank) {
        text += fmt::format("{:6} {:>12} {:>12}\n", rank, bytes(model.sent[rank]),
                            bytes(model.received[rank]));
    }
    return text + '\n';
}

} // namespace clweave
