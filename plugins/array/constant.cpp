// constant: an array written out in the pipeline.
#include "elements.hpp"
#include "operations.hpp"

namespace clweave::arrays {
namespace {

template <class... Parts> Error refused(const Parts&... parts) {
    return invalid(parts...).at("values");
}

Shape shape_of(const Value& values) {
    Shape shape;
    for (const Value* list = &values; list->is_list(); list = list->items.data()) {
        shape.push_back(std::ssize(list->items));
        if (list->items.empty()) {
            break;
        }
    }
    return shape;
}

void flatten(const Value& value, const Shape& shape, size_t depth,
             std::vector<const Value*>& numbers) {
    const bool wants_list = depth < shape.size();
    if (value.is_list() != wants_list || (wants_list && std::ssize(value.items) != shape[depth])) {
        throw refused("the lists are ragged: the first items give the shape ", shape_text(shape),
                      ", but one at depth ", depth, " is ",
                      value.is_list() ? cat("a list of ", value.items.size()) : "a number",
                      "; give all lists at one depth the same length");
    }
    if (!wants_list) {
        numbers.push_back(&value);
    }
    for (const Value& item : value.items) {
        flatten(item, shape, depth + 1, numbers);
    }
}

bool written_as_integer(const Value& number) {
    return number.kind != CLW_VALUE_REAL && number.kind != CLW_VALUE_COMPLEX;
}

Extended real_part(const Value& number) {
    if (number.kind == CLW_VALUE_UNSIGNED) {
        return static_cast<Extended>(static_cast<uint64_t>(number.integer));
    }
    return written_as_integer(number) ? static_cast<Extended>(number.integer) : number.real;
}

/// The dtype to suggest for an integer.
Dtype holder(const Value& number) {
    return number.kind == CLW_VALUE_UNSIGNED ? Dtype::uint64 : Dtype::int64;
}

template <std::integral T> T narrowed(Extended part, const Value& number, Dtype dtype) {
    if (part != std::trunc(part) || std::isinf(part)) {
        throw refused(number, " is not a whole number, so ", dtype,
                      " cannot hold it; round it, or use dtype: float64");
    }
    if (!written_as_integer(number) && std::abs(part) >= 0x1p53L) {
        throw refused(number, " may have been rounded on the way to ", dtype,
                      "; write it as an integer of at most 64 bits, or use dtype: float64");
    }
    const T highest = dtype == Dtype::boolean ? T{1} : std::numeric_limits<T>::max();
    if (part < std::numeric_limits<T>::min() || part > highest) {
        throw refused(number, " is outside the range of ", dtype, ", ",
                      +std::numeric_limits<T>::min(), " to ", +highest,
                      "; use dtype: ", holder(number));
    }
    return static_cast<T>(part);
}

template <std::floating_point T> T narrowed(Extended part, const Value& number, Dtype dtype) {
    const T rounded = static_cast<T>(part);
    if (written_as_integer(number) && rounded != part) {
        throw refused(dtype, " cannot hold the integer ", number,
                      " exactly; use dtype: ", holder(number), ", or write ", number,
                      ".0 to have it rounded");
    }
    if (std::isinf(rounded) && !std::isinf(part)) {
        throw refused(number, " is too large for ", dtype,
                      "; use dtype: ", is_complex(dtype) ? Dtype::complex128 : Dtype::float64);
    }
    return rounded;
}

template <class T> Table encoded(const std::vector<const Value*>& numbers, Dtype dtype) {
    std::vector<T> parts;
    for (const Value* number : numbers) {
        if (number->imag != 0 && !is_complex(dtype)) {
            throw refused(*number, " is complex, and ", dtype,
                          " is not; use dtype: ", complex_of(dtype));
        }
        parts.push_back(narrowed<T>(real_part(*number), *number, dtype));
        if (is_complex(dtype)) {
            parts.push_back(narrowed<T>(number->imag, *number, dtype));
        }
    }
    return {dtype, parts};
}

class Constant final : public Source {
  public:
    explicit Constant(const Stage& stage)
        : type_(stage.dtype("dtype"), shape_of(stage.value("values"))) {
        std::vector<const Value*> numbers;
        flatten(stage.value("values"), type_.shape, 0, numbers);
        with_part_type(type_.dtype,
                       [&]<class T>(T) { elements_ = encoded<T>(numbers, type_.dtype); });
    }

    [[nodiscard]] const ArrayType& type() const { return type_; }

    std::optional<int64_t> read(const Region& region, std::byte* data) override {
        const int64_t size = size_of(type_.dtype);
        for_each_run(region, type_.shape, [&](int64_t from, int64_t to, int64_t count) {
            std::memcpy(data + to * size, elements_.data.data() + from * size, count * size);
        });
        return std::nullopt;
    }

  private:
    ArrayType type_;
    Table elements_;
};

} // namespace

void add_constant(Plugin& plugin) {
    plugin
        .operation("constant", "Makes an array from a nested list. Integers are exact to 64 bits, "
                               "and one that the dtype cannot hold exactly is refused.")
        .required<option::Numbers>("values", "A number, or lists of them nested to the rank")
        .option<Dtype>("dtype", Dtype::float32, "Element type")
        .infer([](const Stage& stage) -> Outputs { return Constant(stage).type(); })
        .source([](const Stage& stage) { return std::make_unique<Constant>(stage); });
}

} // namespace clweave::arrays
