#include "order.hpp"

#include "../lengths.hpp"
#include "kernels.hpp"

namespace clweave::arrays {
namespace ordering {

std::string Lines::coordinates() const {
    return cat(layout.outer > 1 ? "line / INNER, " : "", "k",
               layout.inner > 1 ? ", line % INNER" : "");
}

std::string Lines::definitions() const {
    return render(kernels::lines,
                  {{"inner", length_text(layout.inner, few_rows)}, {"at", coordinates()}});
}

Array Lines::to_rows(Subgraph& graph, Array x) const {
    if (layout.inner > 1) {
        x = reshaped(graph, x, {layout.outer, layout.count, layout.inner});
        x = graph.add("transpose", {x}, options({{"axes", Shape{0, 2, 1}}}));
    }
    return reshaped(graph, x, {count(), length()});
}

Array Lines::from_rows(Subgraph& graph, Array rows, const Shape& shape) const {
    if (layout.inner > 1) {
        rows = reshaped(graph, rows, {layout.outer, layout.inner, layout.count});
        rows = graph.add("transpose", {rows}, options({{"axes", Shape{0, 2, 1}}}));
    }
    return reshaped(graph, rows, shape);
}

Dtype Keys::dtype() const {
    if (is_complex(value)) {
        return value;
    }
    return size_of(value) == 8 ? Dtype::uint64 : Dtype::uint32;
}

std::string Keys::definitions() const {
    const auto plain = [&](const std::string& key_of_x, const std::string& value_of_key) {
        return render(kernels::plain_keys, {{"value", value},
                                            {"key", dtype()},
                                            {"key_of_x", key_of_x},
                                            {"value_of_key", value_of_key},
                                            {"is_nan", is_real(value) ? "isnan(x)" : "false"}});
    };
    if (!is_floating(value)) {
        const auto bias = cat("((key_t)", is_signed(value) ? 1 : 0, " << ", bits() - 1, ')');
        return plain("(key_t)x + " + bias, "key - " + bias);
    }
    const bool wide = is_double(value);
    return render(kernels::float_keys, {{"real", real_of(value)},
                                        {"bits", wide ? Dtype::uint64 : Dtype::uint32},
                                        {"fraction_bits", wide ? 52 : 23}}) +
           (is_complex(value)
                ? render(kernels::complex_keys, {{"value", value}})
                : plain(ties_equal_values ? "tied_key(x)" : "exact_key(x)", "real_of_key(key)"));
}

std::vector<double> real_numbers(const Stage& stage, const char* option) {
    const Value& given = stage.value(option);
    std::vector<double> numbers;
    for (const Value& item : given.is_list() ? given.items : std::vector{given}) {
        if (item.is_list() || item.kind == CLW_VALUE_COMPLEX || item.kind == CLW_VALUE_BOOL) {
            throw invalid("'", option, "' takes real numbers, and ", item, " is not one")
                .at(option);
        }
        numbers.push_back(item.real);
    }
    return numbers;
}

} // namespace ordering

void add_order(Plugin& plugin) {
    ordering::add_sorts(plugin);
    ordering::add_long_sorts(plugin);
    ordering::add_quantiles(plugin);
    ordering::add_long_quantiles(plugin);
    ordering::add_histogram(plugin);
    ordering::add_argwhere(plugin);
}

} // namespace clweave::arrays
