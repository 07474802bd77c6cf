#include "kernel/lengths.hpp"

#include <bit>
#include <map>
#include <set>

namespace clweave {
namespace {

constexpr std::string_view plugin_mark = "clw_length(";
constexpr std::string_view host_mark = "clw_host_length(";
constexpr std::string_view quotient_mark = "clw_index_quotient(";
constexpr std::string_view remainder_mark = "clw_index_remainder(";
// Some devices take only 1024 bytes of arguments, so further lengths stay constants.
constexpr size_t most_arguments = 32;
// Up to this, a length is likely a count of channels or taps, and the same for every file.
constexpr int64_t longest_constant = 32;
// Up to this, a power of two is likely a frame's size.
constexpr int64_t longest_round = 1 << 15;

// Puts `replacement(N)` in the place of each `mark`N that `closing` follows.
void replace_marks(std::vector<KernelSource>& programs, std::string_view mark, char closing,
                   const std::function<std::string(int64_t)>& replacement) {
    for (KernelSource& program : programs) {
        std::string& text = program.source;
        std::string result;
        size_t done = 0;
        for (size_t at = text.find(mark); at != std::string::npos; at = text.find(mark, at + 1)) {
            int64_t length = 0;
            const auto [end, error] =
                std::from_chars(&text[at + mark.size()], text.data() + text.size(), length);
            if (error == std::errc() && *end == closing) {
                result.append(text, done, at - done) += replacement(length);
                done = static_cast<size_t>(end - text.data()) + 1;
            }
        }
        text = result.append(text, done);
    }
}

void extend_macro(std::string& text, const char* name, const std::string& more) {
    text.insert(text.find('\n', text.find(cat("#define ", name, ' '))), more);
}

// A 32-bit length leaves the argument's upper half free for the multiplier with which
// clw_quotient divides: 2^(31 + ceil(log2(length))) / length, rounded up.
int64_t with_multiplier(int64_t length) {
    const auto divisor = static_cast<uint64_t>(std::max<int64_t>(length, 1));
    const uint64_t multiplier = (uint64_t{1} << (31 + std::bit_width(divisor - 1))) / divisor + 1;
    return static_cast<int64_t>(multiplier << 32) | length;
}

bool is_argument(int64_t length, const std::set<int64_t>& marked, bool only_points) {
    if (length >= 16 && std::has_single_bit(static_cast<uint64_t>(length))) {
        // A kernel of a plugin that marks nothing is likely built for this length in any case.
        return marked.contains(length) ||
               (length > longest_round && (only_points || !marked.empty()));
    }
    return length > longest_constant || !marked.empty();
}

} // namespace

std::string host_length(int64_t length) { return cat(host_mark, length, ')'); }

std::vector<int64_t> settle_lengths(std::vector<KernelSource>& programs, LengthOptions options) {
    std::vector<int64_t> values;
    replace_marks(programs, plugin_mark, ')', [&](int64_t length) {
        if (values.size() == most_arguments) {
            return cat("(clw_index)", length);
        }
        values.push_back(length);
        return cat("(clw_index)clw_l", values.size() - 1);
    });
    const std::set marked(values.begin(), values.end());
    std::map<int64_t, std::string> names;
    // Empty for a length that stays a number.
    const auto name_of = [&](int64_t length) {
        if (!names.contains(length) && is_argument(length, marked, options.only_points) &&
            values.size() < most_arguments) {
            names[length] = cat("clw_l", values.size());
            values.push_back(options.wide_indices ? length : with_multiplier(length));
        }
        return names[length];
    };
    replace_marks(programs, host_mark, ')', [&](int64_t length) {
        const auto name = name_of(length);
        return name.empty() ? cat(length) : "(clw_index)" + name;
    });
    const auto settle_division = [&](std::string_view mark, std::string_view function) {
        replace_marks(programs, mark, ',', [&](int64_t length) {
            const auto name = name_of(length);
            const bool multiplies = !name.empty() && !options.wide_indices && length > 1;
            return cat(function, multiplies ? "(" : "_plain(", name.empty() ? cat(length) : name,
                       ',');
        });
    };
    settle_division(quotient_mark, "clw_quotient");
    settle_division(remainder_mark, "clw_remainder");
    for (KernelSource& program : programs) {
        for (size_t k = 0; k < values.size(); ++k) {
            extend_macro(program.source, "CLW_PARAMS", cat(", long clw_l", k));
            extend_macro(program.source, "CLW_ARGS", cat(", clw_l", k));
        }
    }
    return values;
}

} // namespace clweave
