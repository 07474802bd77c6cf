#include "header.hpp"

#include "../common/numbers.hpp"

namespace clweave::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
/// A Python comment that ends a live pipe's header, and tells its first length of -1 from damage.
constexpr std::string_view open_ended = "# live";

/// "f4"
std::string type_code(Dtype t) {
    const char kind = t == Dtype::boolean ? 'b' : facts(t).name.front();
    return cat(kind, size_of(t));
}

std::string_view kind_name(std::string_view code) {
    switch (code.empty() ? ' ' : code.front()) {
    case 'O':
        return "an object array";
    case 'V':
        return "a structured array";
    case 'S':
    case 'U':
        return "an array of strings";
    case 'M':
    case 'm':
        return "an array of dates or times";
    default:
        return "an unsupported dtype";
    }
}

/// Parses {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
class DictParser {
  public:
    DictParser(std::string_view text, std::string name) : rest_(text), name_(std::move(name)) {}

    NpyHeader parse() {
        std::vector<std::string_view> missing{"descr", "fortran_order", "shape"};
        expect("{");
        items("}", [&] {
            const std::string_view key = string();
            if (std::erase(missing, key) == 0) {
                throw damaged(cat("the key ", in_quotes(key), " is unknown or repeated"));
            }
            expect(":");
            value(key);
        });
        if (!missing.empty()) {
            throw damaged(cat("it lacks '", missing.front(), "'"));
        }
        accept(open_ended);
        if (skip_space(); !rest_.empty()) {
            throw expected("its end");
        }
        return header_;
    }

  private:
    [[nodiscard]] Error damaged(const std::string& cause) const {
        return bad_file(name_, "has a damaged npy header: ", cause);
    }

    [[nodiscard]] Error expected(std::string_view what) const {
        return damaged(cat("expected ", what, " at ", in_quotes(trim(rest_))));
    }

    void skip_space() {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    }

    bool accept(std::string_view token) {
        skip_space();
        const bool found = rest_.starts_with(token);
        rest_.remove_prefix(found ? token.size() : 0);
        return found;
    }

    void expect(std::string_view token) {
        if (!accept(token)) {
            throw expected(in_quotes(token));
        }
    }

    /// Items with commas between them, and perhaps one after them.
    template <class Item> void items(std::string_view close, const Item& item) {
        while (!accept(close)) {
            item();
            if (!accept(",")) {
                expect(close);
                return;
            }
        }
    }

    std::string_view string() {
        const size_t end = accept("'")    ? rest_.find('\'')
                           : accept("\"") ? rest_.find('"')
                                          : rest_.npos;
        if (end == rest_.npos) {
            throw expected("a string");
        }
        const std::string_view text = rest_.substr(0, end);
        rest_.remove_prefix(end + 1);
        return text;
    }

    void value(std::string_view key) {
        if (key == "descr") {
            descr();
        } else if (key == "shape") {
            expect("(");
            items(")", [&] { length(); });
        } else if (accept("True")) {
            header_.fortran_order = true;
        } else {
            expect("False");
        }
    }

    void length() {
        int64_t number = 0;
        const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number);
        if (error != std::errc{} ||
            number <
                (header_.shape.empty() && rest_.find(open_ended) != rest_.npos ? unknown : 0)) {
            throw expected("a length");
        }
        rest_ = {end, rest_.end()};
        accept("L"); // Python 2's long
        header_.shape.push_back(number);
        if (header_.shape.size() > CLW_MAX_RANK) {
            throw bad_file(name_, "has more than 8 axes; reshape the array before saving it");
        }
    }

    void descr() {
        if (accept("[")) {
            throw bad_file(name_, "holds a structured array; save each field to its own file");
        }
        const std::string_view text = string();
        const std::string_view code = text.substr(text.find_first_of("<>|=") == 0 ? 1 : 0);
        header_.big_endian = text.starts_with('>');
        for (int32_t k = 0; k <= CLW_FLOAT16; ++k) {
            header_.dtype = static_cast<Dtype>(k);
            if (type_code(header_.dtype) == code) {
                return;
            }
        }
        throw bad_file(name_, "holds ", kind_name(code), " (", in_quotes(text),
                       "); save it as plain numbers, with astype");
    }

    std::string_view rest_;
    std::string name_;
    NpyHeader header_;
};

void require_countable(const std::string& name, const Shape& shape) {
    try {
        element_count(shape);
    } catch (const Error& error) {
        throw bad_file(name, "has a damaged npy header: ", error.what());
    }
}

} // namespace

NpyHeader read_npy_header(const std::string& name, int64_t size, const PeekStart& peek) {
    constexpr int64_t longest_dict = 1 << 20;
    constexpr int64_t longest_prefix = 12;
    const std::string prefix = peek(longest_prefix);
    if (!prefix.starts_with(magic.substr(0, prefix.size()))) {
        throw bad_file(name, "is not an npy file; ",
                       prefix.starts_with("PK")
                           ? "it is a zip or npz archive, so set 'format' to npz"
                           : "set 'format' to what it is");
    }
    const auto cut_off = [&] {
        return bad_file(name, prefix.empty() ? "is empty" : "is cut off in its header",
                        "; copy or save it again");
    };
    if (prefix.size() < longest_prefix) {
        throw cut_off();
    }
    const int version = static_cast<uint8_t>(prefix[magic.size()]);
    if (version < 1 || version > 3) {
        throw bad_file(name, "has npy version ", version, "; save it as version 1, 2 or 3");
    }
    const int64_t start = version == 1 ? 10 : 12;
    const auto length = static_cast<int64_t>(decode_unsigned(prefix.substr(8, start - 8)));
    if (start + length > size) {
        throw cut_off();
    }
    if (length > longest_dict) {
        throw bad_file(name, "has a header of ", length, " bytes; the limit is 1 MiB");
    }
    const std::string whole = peek(start + length);
    NpyHeader header = DictParser(std::string_view(whole).substr(start), name).parse();
    require_countable(name, header.shape);
    header.bytes = start + length;
    if (!is_known(header.shape)) { // A live pipe that was saved.
        const int64_t row_bytes = element_count(header.shape, 1) * size_of(header.dtype);
        header.shape[0] = row_bytes == 0 ? 0 : (size - header.bytes) / row_bytes;
    }
    return header;
}

std::string make_npy_header(const ArrayType& type, size_t least_bytes) {
    constexpr size_t alignment = 64;
    constexpr size_t prefix_bytes = 10;
    std::string dict =
        cat("{'descr': '", size_of(type.dtype) == 1 ? '|' : '<', type_code(type.dtype),
            "', 'fortran_order': False, 'shape': (", join(type.shape),
            type.rank() == 1 ? ",), }" : "), }", type.known() ? "" : open_ended);
    dict.resize(std::max(dict.size() + prefix_bytes + 1, least_bytes) - prefix_bytes - 1, ' ');
    dict.append(alignment - 1 - (prefix_bytes + dict.size()) % alignment, ' ');
    return cat(magic, '\1', '\0', encode_unsigned(dict.size() + 1, 2), dict, '\n');
}

} // namespace clweave::io
