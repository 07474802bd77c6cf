#include "ranges.hpp"

#include <bit>
#include <span>

namespace clweave::wilson {
namespace {

/// A slot holds a Wide.
constexpr int64_t slot_words = 2;

/// How an element's factors are dealt to its slots. Nothing here may depend on the device, because
/// unlike devices fill the slots of one element.
struct Sharing {
    Method method;
    uint64_t slots;
    uint64_t workers; ///< for each element

    static Sharing of(const Stage& stage) {
        return {method_of(stage), static_cast<uint64_t>(stage.integer("slots")),
                static_cast<uint64_t>(stage.integer("workers"))};
    }

    /// The square-root method pays sqrt(R) times as much for R ranges, until a range has several
    /// windows of the largest transform. On a large GPU a window is 2^56 factors.
    [[nodiscard]] uint64_t ranges(uint64_t factors) const {
        constexpr uint64_t shortest = uint64_t{1} << 20;
        constexpr uint64_t longest_sampled = uint64_t{1} << 58;
        const uint64_t rounds = factors / longest_sampled / workers + 1;
        const uint64_t wanted = method == Method::direct ? slots : rounds * workers;
        return std::clamp<uint64_t>(factors / shortest, 1, std::min(wanted, slots));
    }

    /// The ranges are spread evenly among empty slots, so that they fall into different chunks.
    [[nodiscard]] Factors range(const Factors& all, uint64_t slot) const {
        const uint64_t count = ranges(all.count);
        const auto before = [&](uint64_t at) {
            return low_word(Wide{all.count} * (at * count / slots) / count);
        };
        return {all.first + before(slot), before(slot + 1) - before(slot), all.modulus};
    }
};

ArrayType infer_slots(const Stage& stage) {
    const int64_t elements = broadcast(stage.inputs, Dtype::uint64).count();
    return {Dtype::uint64, {elements * stage.integer("slots"), slot_words}};
}

/// A slot may take hours, and nothing here can tell.
void split_slots(const Stage& /*stage*/, Piece& piece) {
    constexpr double slot_work = 0x1p37;
    piece.output.set(1, 0, slot_words);
    piece.work = static_cast<double>(piece.output.shape[0]) * slot_work;
}

Enqueue prepare_slots(const Stage& stage, Builder& builder, const Recipe& recipe) {
    builder.note("method ", stage.text("method"), ", in up to ", stage.integer("slots"),
                 " ranges for each number");
    return [ports = Ports(stage, builder, stage.inputs.size()), sharing = Sharing::of(stage),
            device = builder.device(), pace = Pace{}, recipe](Queue& queue) mutable {
        ports.visit(queue, ports.everything(), [&](const Elements& elements, double share) {
            const auto wanted = recipe.wanted(elements);
            const Region region = queue.region();
            std::vector<Factors> ranges;
            for (int64_t row = region.start[0]; row < region.end(0); ++row) {
                ranges.push_back(
                    sharing.range(odd_range(wanted[row / sharing.slots]), row % sharing.slots));
            }
            Workspace workspace(queue, device, pace);
            workspace.progress.begin_part(share);
            elements.store(0, range_products(workspace, std::move(ranges), sharing.method));
        });
    };
}

Enqueue prepare_join(const Stage& stage, Builder& builder, const Recipe& recipe) {
    const size_t last = stage.inputs.size() - 1;
    return [ports = Ports(stage, builder, last), filled = builder.input(static_cast<int32_t>(last)),
            rows = stage.input(last).shape[0], device = builder.device(), recipe](Queue& queue) {
        ports.visit(queue, ports.everything(), [&](const Elements& elements, double share) {
            const auto wanted = recipe.wanted(elements);
            const auto parts = queue.read<Wide>(filled, 0, rows);
            const size_t slots = parts.size() / wanted.size();
            std::vector<Wide> products;
            for (size_t k = 0; k < wanted.size(); ++k) {
                products.push_back(Modulus(odd_range(wanted[k]).modulus)
                                       .product(std::span(parts).subspan(k * slots, slots)));
            }
            Pace pace;
            Workspace workspace(queue, device, pace);
            workspace.progress.begin_part(share);
            recipe.finish(elements, with_even_parts(workspace, wanted, products));
        });
    };
}

} // namespace

void add_range_operations(Plugin& plugin, const std::string& name, const Recipe& recipe,
                          const std::vector<std::string>& outputs, Outputs (*infer)(const Stage&)) {
    plugin.operation(name + "_ranges", "The products of ranges of each element's factors.")
        .flags(CLW_OP_PRIVATE)
        .input("numbers", integer_types, "The inputs of " + name, CLW_PORT_REPEATED)
        .choice("method", method_names, "For each range")
        .required<int64_t>("slots", "For each element")
        .required<int64_t>("workers", "For each element")
        .infer(infer_slots)
        .split(split_slots)
        .prepare([recipe](const Stage& stage, Builder& builder) {
            return prepare_slots(stage, builder, recipe);
        });
    Operation& join =
        plugin.operation(name + "_join", "The result, from the products of all ranges.")
            .flags(CLW_OP_PRIVATE)
            .input("numbers", integer_types, "The inputs of " + name + ", and then the slots",
                   CLW_PORT_REPEATED)
            .infer([infer](Stage stage) {
                stage.inputs.pop_back();
                return infer(stage);
            })
            .prepare([recipe](const Stage& stage, Builder& builder) {
                return prepare_join(stage, builder, recipe);
            });
    for (const std::string& output : outputs) {
        join.output(output);
    }
}

void expand_into_ranges(const Stage& stage, Subgraph& graph, const std::string& name) {
    const Device& device = graph.device();
    const int64_t elements = stage.output().count();
    // Enough for every worker to take several, and for a checkpoint at each 1/256 of the way.
    const int64_t enough = std::max<int64_t>(256, 8 * device.workers);
    if ((device.workers <= 1 && device.resumable == 0) || elements == 0 || elements >= enough) {
        return;
    }
    std::vector<Array> inputs;
    for (int32_t port = 0; port < std::ssize(stage.inputs); ++port) {
        inputs.push_back(Subgraph::input(port));
    }
    inputs.push_back(graph.add(
        name + "_ranges", inputs,
        options({{"method", stage.text("method")},
                 {"slots", std::bit_ceil(static_cast<uint64_t>(ceil_div(enough, elements)))},
                 {"workers", ceil_div(std::max<int64_t>(device.workers, 1), elements)}})));
    const auto first = static_cast<int32_t>(graph.add(name + "_join", inputs));
    for (int32_t port = 0; port < std::ssize(stage.outputs); ++port) {
        graph.output(Array{first + port});
    }
}

} // namespace clweave::wilson
