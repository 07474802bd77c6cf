#include "kernel/lengths.hpp"

#include <bit>
#include <map>
#include <set>

namespace clweave {
namespace {

constexpr std::string_view plugin_mark = "clw_length(";
constexpr std::string_view host_mark = "clw_host_length(";
// Some devices take only 1024 bytes of arguments, so further lengths stay constants.
constexpr size_t most_arguments = 32;

// Puts `replacement(N)` in the place of each `mark`N).
void replace_marks(std::string& text, std::string_view mark,
                   const std::function<std::string(int64_t)>& replacement) {
    std::string result;
    size_t done = 0;
    for (size_t at = text.find(mark); at != std::string::npos; at = text.find(mark, at + 1)) {
        int64_t length = 0;
        const auto [end, error] =
            std::from_chars(&text[at + mark.size()], text.data() + text.size(), length);
        if (error == std::errc() && *end == ')') {
            result.append(text, done, at - done) += replacement(length);
            done = static_cast<size_t>(end - text.data()) + 1;
        }
    }
    text = result.append(text, done);
}

void extend_macro(std::string& text, const char* name, const std::string& more) {
    text.insert(text.find('\n', text.find(cat("#define ", name, ' '))), more);
}

} // namespace

std::string host_length(int64_t length) { return cat(host_mark, length, ')'); }

std::vector<int64_t> settle_lengths(std::vector<KernelSource>& programs) {
    std::vector<int64_t> values;
    const auto new_argument = [&](int64_t length) {
        if (values.size() == most_arguments) {
            return cat("(clw_index)", length);
        }
        values.push_back(length);
        return cat("(clw_index)clw_l", values.size() - 1);
    };
    for (KernelSource& program : programs) {
        replace_marks(program.source, plugin_mark, new_argument);
    }
    const std::set marked(values.begin(), values.end());
    std::map<int64_t, std::string> shared;
    for (KernelSource& program : programs) {
        replace_marks(program.source, host_mark, [&](int64_t length) {
            const bool is_round =
                length >= 16 && std::has_single_bit(static_cast<uint64_t>(length));
            if (marked.empty() || (is_round && !marked.contains(length))) {
                return cat(length);
            }
            return shared.contains(length) ? shared[length] : shared[length] = new_argument(length);
        });
    }
    for (KernelSource& program : programs) {
        for (size_t k = 0; k < values.size(); ++k) {
            extend_macro(program.source, "CLW_PARAMS", cat(", long clw_l", k));
            extend_macro(program.source, "CLW_ARGS", cat(", clw_l", k));
        }
    }
    return values;
}

} // namespace clweave
