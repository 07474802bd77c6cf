#include "chunks.hpp"
#include "identity.hpp"
#include "special.hpp"
#include "systems.hpp"

#include <clweave/sdk.hpp>

namespace clweave::matmul {
namespace {

std::string tuning_key(const Product& product, const Method& method) {
    return cat("matmul/1 ", product.dtype, ' ', method.name);
}

struct Choice {
    Method method;
    Variant variant;
};

constexpr std::array all_methods{bytes_method,  gram_method,          direct_method, thin_method,
                                 tensor_method, packed_tensor_method, panel_method,  tiled_method};

/// The first method that applies, with its tuned variant or else its default.
Choice choose(const Product& product, const Device& device) {
    for (const auto find : all_methods) {
        const Method method = find(product, device);
        if (method.variants.empty()) {
            continue;
        }
        const auto stored = tuning(device, tuning_key(product, method));
        const auto tuned = std::ranges::find(method.variants, stored, &Variant::name);
        for (const auto variant : {tuned, method.variants.begin()}) {
            if (variant != method.variants.end() && variant->works()) {
                return {method, *variant};
            }
        }
    }
    throw failure("no kernel fits in ", device.local_bytes, " bytes of local memory");
}

bool has_terms(const Product& product) {
    return product.k > 0 && element_count(product.result) > 0;
}

Enqueue prepare(const Stage& stage, Builder& builder) {
    const Product product = product_of(stage);
    if (!has_terms(product)) {
        return build_passes(builder, product, {0, 0}, {});
    }
    const Variant variant = choose(product_of(stage.whole()), builder.device()).variant;
    builder.note(variant.name);
    return variant.build(builder, product);
}

/// An expansion has no probes and no tuning, so it goes by the first default.
void expand(const Stage& stage, Subgraph& graph) {
    if (stage.state_count() > 0) {
        expand_block_of_sum(stage, graph);
        return;
    }
    const Product product = product_of(stage);
    if (!has_terms(product) || is_special(product) || expand_special(stage, graph)) {
        return;
    }
    for (const auto find : all_methods) {
        if (const Method method = find(product, graph.device()); !method.variants.empty()) {
            expand_long_sum(stage, graph, method.variants[0]);
            return;
        }
    }
}

/// The host weighs all inputs by one count of reads. So that it can fuse the largest, an input
/// that is read far more often, such as the vector beside a matrix, stays in memory.
std::optional<Anchor> describe_anchor(const Stage& stage, const Device& device) {
    const Product product = product_of(stage.whole());
    if (!has_terms(product)) {
        return Anchor{.inputs = 0};
    }
    const Variant variant = choose(product, device).variant;
    const int64_t results = element_count(product.result);
    const std::array reads{variant.reads_a, variant.reads_b,
                           product.c ? results / product.c->count() : 0};
    const int64_t most_reads =
        variant.fuses_repeated_loads ? 8 * std::min(variant.reads_a, variant.reads_b) : 1;
    Anchor anchor{.inputs = 0};
    for (size_t port = 0; port < reads.size(); ++port) {
        if (reads.at(port) <= most_reads && (port == 2 || !variant.reads_in_place.at(port))) {
            anchor.inputs |= uint64_t{1} << port;
            anchor.reads = std::max(anchor.reads, static_cast<double>(reads.at(port)));
        }
    }
    return anchor;
}

/// Odd lengths, halved for as long as the product keeps its method. None if no odd ones keep it.
std::optional<std::vector<ArrayType>> awkward_inputs(Stage stage, const Device& device,
                                                     const std::string& method) {
    const Product product = product_of(stage);
    const auto keeps_method = [&](const Shape& s) {
        stage.inputs = resized_inputs(stage, s[0], s[1], s[2], s[3]);
        return choose(product_of(stage), device).method.name == method;
    };
    Shape lengths{product.batches(), product.m(), product.k, product.n()};
    if (!keeps_method(lengths)) {
        return std::nullopt;
    }
    for (const int64_t divisor : {1, 2, 2, 2, 2, 2, 2}) {
        for (int64_t& length : lengths) {
            const int64_t before = length;
            for (const int64_t odd : {(before / divisor - 1) | 1, (before / divisor) | 1, before}) {
                length = std::max<int64_t>(odd, 1);
                if (keeps_method(lengths)) {
                    break;
                }
            }
        }
    }
    return stage.inputs;
}

void list_candidates(const Stage& stage, const Device& device, Search& search) {
    const Product product = product_of(stage);
    if (!has_terms(product) || is_special(product)) {
        return;
    }
    const Method method = choose(product, device).method;
    for (const Variant& variant : method.variants) {
        if (variant.works()) {
            search.candidate(tuning_key(product, method), variant.name);
        }
    }
    if (const auto inputs = awkward_inputs(stage, device, method.name)) {
        search.trial(*inputs);
    }
}

/// A large product, a matrix times a vector, and a batch of small products.
std::string usual_products(const Device& device) {
    const int64_t n = device.kind == CLW_DEVICE_CPU ? 1024 : 4096;
    const std::vector<std::array<Shape, 2>> shapes{
        {{{n, n}, {n, n}}}, {{{2 * n, 2 * n}, {2 * n}}}, {{{n, 32, 32}, {n, 32, 32}}}};
    std::string text = "stages:\n";
    for (size_t k = 0; k < shapes.size(); ++k) {
        text += cat("  - {op: random, shape: ", shape_text(shapes[k][0]), ", id: a", k, "}\n",
                    "  - {op: random, shape: ", shape_text(shapes[k][1]), ", seed: 1, id: b", k,
                    "}\n  - {op: matmul, in: [a", k, ", b", k, "]}\n  - {op: print}\n");
    }
    return text;
}

Operation& add_product(Plugin& plugin, const char* name, const char* help) {
    const std::vector<std::string> transpositions{"false", "true", "conj"};
    return plugin.operation(name, help)
        .input("a", all_types, "A vector, or matrices on the last two axes")
        .input("b", all_types, "Likewise; the axes before the last two broadcast with a's")
        .input("c", all_types, "Added to the product, to whose shape it broadcasts",
               CLW_PORT_OPTIONAL)
        .choice("transpose_a", transpositions, "Swaps a's last two axes; conj also conjugates")
        .choice("transpose_b", transpositions, "Swaps b's last two axes; conj also conjugates")
        .option<option::Number>("alpha", 1, "Factor of the product")
        .option<option::Number>("beta", 1, "Factor of c; with 0, c is never read")
        .choice("precision", {"full", "tf32"},
                "tf32 lets tensor cores round float32 and complex64 inputs to 11 bits")
        .stream(product_streaming)
        .infer(result_type)
        .anchor(describe_anchor)
        .prepare(prepare)
        .split(split_block)
        .expand(expand)
        .tune(list_candidates);
}

void add_matmul(Plugin& plugin) {
    add_product(plugin, "matmul", "The matrix product alpha * a @ b + beta * c, as numpy.matmul.")
        .flags(CLW_OP_FLOAT16)
        .workload(usual_products);
    add_product(plugin, "matmul_unpacked", "A product with no room for packed copies.")
        .flags(CLW_OP_PRIVATE | CLW_OP_FLOAT16)
        .option<bool>("unpacked", true, "Tells the two operations apart");
    add_product(plugin, "matmul_gram", "An array times its own conjugate transpose.")
        .flags(CLW_OP_PRIVATE | CLW_OP_FLOAT16)
        .option<bool>("gram", true, "Tells this operation from the others");
    add_product(plugin, "matmul_bytes", "A product of values that stand for 8-bit integers.")
        .flags(CLW_OP_PRIVATE | CLW_OP_FLOAT16)
        .required<double>("step_a", "What an integer of 1 stands for in a")
        .required<double>("step_b", "Likewise in b")
        .required<bool>("signed_a", "Whether a's integers are signed")
        .required<bool>("signed_b", "Likewise b's");
    add_self_check(plugin);
}

} // namespace
} // namespace clweave::matmul

CLWEAVE_PLUGIN("matmul", "1.0.0", plugin) {
    clweave::matmul::add_matmul(plugin);
    clweave::matmul::add_solvers(plugin);
}
