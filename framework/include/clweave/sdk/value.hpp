// The values of options.
#pragma once

#include <clweave/sdk/dtype.hpp>

#include <concepts>
#include <memory>
#include <vector>

namespace clweave {

/// A clw_value that owns its contents. Its constructors convert, so that options read plainly.
struct Value {
    int32_t kind = CLW_VALUE_MAP;
    int64_t integer = 0;
    double real = 0; ///< also set, perhaps rounded, for an integer or a bool
    double imag = 0;
    std::string text;
    std::vector<Value> items;
    std::vector<std::string> keys;

    Value() = default;
    Value(bool flag) : kind(CLW_VALUE_BOOL), integer(flag ? 1 : 0), real(flag ? 1 : 0) {}
    template <std::integral T>
    Value(T n)
        : kind(std::cmp_greater(n, INT64_MAX) ? CLW_VALUE_UNSIGNED : CLW_VALUE_INTEGER),
          integer(static_cast<int64_t>(n)), real(static_cast<double>(n)) {}
    Value(double number) : kind(CLW_VALUE_REAL), real(number) {}
    Value(std::string words) : kind(CLW_VALUE_TEXT), text(std::move(words)) {}
    Value(const char* words) : Value(std::string(words)) {}
    Value(Dtype dtype) : Value(to_string(dtype)) {}
    template <class T>
    Value(const std::vector<T>& list) : kind(CLW_VALUE_LIST), items(list.begin(), list.end()) {}

    [[nodiscard]] bool is_text() const { return kind == CLW_VALUE_TEXT; }
    [[nodiscard]] bool is_list() const { return kind == CLW_VALUE_LIST; }

    [[nodiscard]] const Value* find(std::string_view key) const {
        const auto at = std::find(keys.begin(), keys.end(), key);
        return at == keys.end() ? nullptr : &items[static_cast<size_t>(at - keys.begin())];
    }

    void set(const std::string& key, Value value) {
        const auto at = static_cast<size_t>(std::ranges::find(keys, key) - keys.begin());
        if (at == keys.size()) {
            keys.push_back(key);
            items.emplace_back();
        }
        items[at] = std::move(value);
    }
};

/// A map: options({{"size", 8}, {"kind", "hann"}}).
inline Value options(std::initializer_list<std::pair<std::string, Value>> entries) {
    Value map;
    for (const auto& [key, value] : entries) {
        map.set(key, value);
    }
    return map;
}

/// The value as a pipeline would spell it.
inline std::string to_string(const Value& value) {
    switch (value.kind) {
    case CLW_VALUE_BOOL:
        return cat(value.integer != 0);
    case CLW_VALUE_INTEGER:
        return cat(value.integer);
    case CLW_VALUE_UNSIGNED:
        return cat(static_cast<uint64_t>(value.integer));
    case CLW_VALUE_REAL:
        return cat(value.real);
    case CLW_VALUE_COMPLEX:
        return cat(value.real, value.imag < 0 ? "" : "+", value.imag, 'j');
    case CLW_VALUE_TEXT:
        return value.text;
    default:
        return cat('[', join(value.items), ']');
    }
}

inline Value from_c(const clw_value& c) {
    Value value;
    value.kind = c.kind;
    value.integer = c.integer;
    value.real = c.real;
    value.imag = c.imag;
    value.text = text_or_empty(c.text);
    for (size_t k = 0; k < c.count; ++k) {
        value.items.push_back(from_c(*c.items[k]));
        if (c.kind == CLW_VALUE_MAP) {
            value.keys.emplace_back(c.keys[k]);
        }
    }
    return value;
}

/// Owns the C structs, strings and pointer lists of a call across the ABI.
class Arena {
  public:
    template <class T> T* keep(T value) {
        auto kept = std::make_shared<T>(std::move(value));
        objects_.push_back(kept);
        return kept.get();
    }

    /// A zeroed struct with its size filled in.
    template <class T> T& make() {
        T& c = *keep(T{});
        c.struct_size = sizeof c;
        return c;
    }

    /// The array of `convert(item)` for each item.
    template <class Range, class Convert> auto list(const Range& items, Convert convert) {
        std::vector<decltype(convert(*items.begin()))> converted;
        converted.reserve(items.size());
        for (const auto& item : items) {
            converted.push_back(convert(item));
        }
        return keep(std::move(converted))->data();
    }

    /// Borrows the strings.
    const char* const* texts(const std::vector<std::string>& items) {
        return list(items, [](const std::string& item) { return item.c_str(); });
    }

    /// Borrows the value's strings.
    const clw_value* value(const Value& from) {
        auto& c = make<clw_value>();
        c.kind = from.kind;
        c.integer = from.integer;
        c.real = from.real;
        c.imag = from.imag;
        c.text = from.text.c_str();
        c.count = from.items.size();
        if (c.count != 0) {
            c.items = list(from.items, [this](const Value& item) { return value(item); });
            c.keys = texts(from.keys);
        }
        return &c;
    }

  private:
    std::vector<std::shared_ptr<void>> objects_;
};

} // namespace clweave
