#include "header.hpp"

#include "../common/numbers.hpp"

#include <yaml-cpp/yaml.h>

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

Dtype dtype_of(const YAML::Node& descr, const std::string& name) {
    if (descr.IsSequence()) {
        throw bad_file(name, "holds a structured array; save each field to its own file");
    }
    const std::string& text = descr.Scalar();
    const std::string code = text.substr(text.find_first_of("<>|=") == 0 ? 1 : 0);
    for (int32_t k = 0; k <= CLW_FLOAT16; ++k) {
        if (type_code(Dtype{k}) == code) {
            return Dtype{k};
        }
    }
    const char kind = code.c_str()[0];
    throw bad_file(name, "holds ",
                   kind == 'O'                  ? "an object array"
                   : kind == 'V'                ? "a structured array"
                   : kind == 'S' || kind == 'U' ? "an array of strings"
                   : kind == 'M' || kind == 'm' ? "an array of dates or times"
                                                : "an unsupported dtype",
                   " (", in_quotes(text), "); save it as plain numbers, with astype");
}

/// Throws runtime_error with the cause.
Shape shape_of(const YAML::Node& lengths, bool is_open_ended) {
    Shape shape;
    for (const YAML::Node& item : lengths) {
        const std::string& text = item.Scalar();
        const char* end = text.data() + text.size() - (text.ends_with('L') ? 1 : 0); // Python 2's
        int64_t length = 0;
        if (std::from_chars(text.data(), end, length) != std::from_chars_result{end, std::errc{}} ||
            length < (shape.empty() && is_open_ended ? unknown : 0)) {
            throw std::runtime_error(cat("expected a length at ", in_quotes(text)));
        }
        shape.push_back(length);
    }
    element_count(shape);
    return shape;
}

/// {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), } is YAML but for its round brackets.
NpyHeader parse_dict(std::string text, const std::string& name) {
    constexpr size_t longest = 1 << 14; // without the padding
    text.resize(std::min(text.size(), longest));
    std::ranges::replace(text, '(', '[');
    std::ranges::replace(text, ')', ']');
    NpyHeader header;
    YAML::Node descr;
    try {
        const YAML::Node dict = YAML::Load(text);
        if (!dict.IsMap() || dict.size() != 3 || !dict["descr"] || !dict["fortran_order"] ||
            !dict["shape"] || !dict["shape"].IsSequence()) {
            throw std::runtime_error("expected 'descr', 'fortran_order' and a 'shape', once each");
        }
        descr = dict["descr"];
        header.is_transposed = dict["fortran_order"].as<bool>();
        header.shape = shape_of(dict["shape"], text.find(open_ended) != text.npos);
    } catch (const std::runtime_error& error) {
        throw bad_file(name, "has a damaged npy header: ", printable(error.what()));
    }
    if (header.shape.size() > CLW_MAX_RANK) {
        throw bad_file(name, "has more than 8 axes; reshape the array before saving it");
    }
    header.dtype = dtype_of(descr, name);
    header.item_bytes = size_of(header.dtype);
    header.big_endian = descr.Scalar().starts_with('>');
    return header;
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
    NpyHeader header = parse_dict(peek(start + length).substr(start), name);
    header.offset = start + length;
    if (!is_known(header.shape)) { // A live pipe that was saved.
        const int64_t row_bytes = element_count(header.shape, 1) * header.item_bytes;
        header.shape[0] = row_bytes == 0 ? 0 : (size - header.offset) / row_bytes;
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
