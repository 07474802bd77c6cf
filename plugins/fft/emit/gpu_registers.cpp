#include "emit/gpu_registers.hpp"

#include "kernels.hpp"

#include <clweave/sdk/compute.hpp>

namespace fft {

std::string Registers::start(const Layout& next) {
    layout = next;
    name = cat('v', arrays_++);
    code_.body += cat("cplx ", name, '[', slots(next), "];\n#pragma unroll\nfor (int j = 0; j < ",
                      slots(next), "; ++j) ", name, "[j] = 0;\n");
    return name;
}

void Registers::each(int64_t length, const std::string& statement) {
    if (layout.linear) {
        code_.body += render(kernels::gpu_linear, {{"slots", slots(layout)},
                                                   {"items", tile_.items()},
                                                   {"length", length},
                                                   {"width", tile_.width},
                                                   {"body", statement}});
        return;
    }
    code_.body += render(kernels::gpu_slots, {{"slots", slots(layout)},
                                              {"radix", layout.radix},
                                              {"lanes", tile_.schedule.lanes},
                                              {"butterflies", layout.butterflies},
                                              {"map", layout.map()},
                                              {"length", length},
                                              {"body", statement}});
}

FirstAccess Registers::first_access(const Layout& of) const {
    return [of, lanes = tile_.schedule.lanes, width = tile_.width](int64_t item) {
        const int64_t row_items = of.linear ? of.length() : lanes;
        return of.across ? std::pair(item % width, item / width)
                         : std::pair(item / row_items, item % row_items);
    };
}

std::vector<std::string> Registers::through_memory(int64_t count, const std::string& written,
                                                   const Layout& next, int64_t length,
                                                   const std::vector<std::string>& read,
                                                   int64_t stride) {
    const Layout from = layout;
    const std::string source = name;
    std::vector<std::string> targets;
    while (targets.size() < read.size()) {
        targets.push_back(start(next));
    }
    const auto at = [&](const std::string& index) {
        return cat("((local ", tile_.split ? "real" : "cplx", "*)scratch)[row * ", stride, " + ",
                   index, ']');
    };
    for (const char* part : tile_.split ? std::vector{".x", ".y"} : std::vector{""}) {
        code_.body += code_.local_bytes > 0 ? "barrier(CLK_LOCAL_MEM_FENCE);\n" : "";
        code_.local_bytes = std::max(code_.local_bytes, stride * tile_.width * tile_.value_bytes());
        layout = from;
        each(count, cat(at(written), " = ", source, "[j]", part, ';'));
        code_.body += "barrier(CLK_LOCAL_MEM_FENCE);\n";
        layout = next;
        std::string reads;
        for (size_t k = 0; k < read.size(); ++k) {
            reads += cat(targets[k], "[j]", part, " = ", at(read[k]), ';');
        }
        each(length, reads);
    }
    return targets;
}

std::vector<std::string> Registers::gather(int64_t count, const Layout& next, int64_t length,
                                           const std::vector<std::string>& indices) {
    const Padding padding =
        choose_padding({count, count, tile_.row_capacity(), tile_.value_bytes(), tile_.items(),
                        first_access(layout), first_access(next)});
    return through_memory(count, "k", next, length, indices, padding.stride);
}

void Registers::move(const Layout& next, int64_t length) {
    const int64_t lanes = tile_.schedule.lanes;
    if (next.radix == layout.radix && next.butterflies == layout.butterflies &&
        next.across == layout.across && next.linear == layout.linear) {
        return;
    }
    if (!is_striped(layout) || !is_striped(next) || layout.across != next.across) {
        gather(length, next, length, {"k"});
        return;
    }
    // Each lane has the same elements in both layouts. The first lane's, k0, finds the old slot.
    const auto old = cat(name, "[k0 % ", layout.butterflies, " / ", lanes, " * ", layout.radix,
                         " + k0 / ", layout.butterflies, ']');
    each(length, cat(start(next), "[j] = ", old, ';'));
}

bool Registers::can_pair(const Layout& next) const {
    return is_striped(layout) && is_striped(next) && layout.across == next.across && !tile_.split;
}

void Registers::in_pairs(int64_t half, int64_t count, const Layout& next, int64_t length,
                         const std::string& statement) {
    const Layout all{1, half + 1, next.across};
    move({1, count, next.across}, count);
    const std::string before = name;
    const int64_t stride =
        choose_padding({half + 1, half + 1, tile_.row_capacity(), tile_.value_bytes(),
                        tile_.items(), first_access(all), first_access(all)})
            .stride;
    const auto at = [&](const std::string& index) {
        return cat("((local cplx*)scratch)[row * ", stride, " + ", index, ']');
    };
    // The tests of k0 fold away, and leave one slot with a test of k.
    const auto from = [&](int64_t first) {
        return cat("if (k0 + ", tile_.schedule.lanes, " > ", first, " && (k0 >= ", first,
                   " || k >= ", first, ")) ");
    };
    const char* barrier = "barrier(CLK_LOCAL_MEM_FENCE);\n";
    code_.body += code_.local_bytes > 0 ? barrier : "";
    code_.local_bytes = std::max(code_.local_bytes, stride * tile_.width * tile_.value_bytes());
    each(count, cat(from(half - half / 2), at("k"), " = ", before, "[j];"));
    code_.body += barrier;
    start(all);
    const auto partner = at(cat(half, " - k"));
    each(half / 2 + 1, cat("cplx low = ", before, "[j], high = ",
                           count > half ? "" : "k0 == 0 && k == 0 ? low : ", partner, ";\n",
                           statement, '\n', name, "[j] = low, ", partner, " = high;"));
    code_.body += barrier;
    each(length, cat(from(half / 2 + 1), name, "[j] = ", at("k"), ';'));
    move(next, length);
}

void Registers::exchange(int64_t span, const Layout& next) {
    const int64_t block = span * layout.radix;
    const auto by_butterfly = [span, block, access = first_access(layout)](int64_t item) {
        const auto [row, b] = access(item);
        return std::pair(row, b / span * block + b % span);
    };
    const Padding padding =
        choose_padding({tile_.padded, block, tile_.row_capacity(), tile_.value_bytes(),
                        tile_.items(), by_butterfly, first_access(next)});
    // Both indices are a lane's base plus a constant for each q, which the address absorbs.
    const auto written = cat("(int)((uint)b / ", span, " * ", block + padding.pad, " + (uint)b % ",
                             span, ") + q * ", span);
    const auto read = cat("b + (int)((uint)b / ", block, ") * ", padding.pad, " + q * ",
                          next.butterflies / block * (block + padding.pad));
    through_memory(tile_.padded, written, next, tile_.padded, {read}, padding.stride);
}

void Registers::transpose(int64_t lines, const Layout& next) {
    const int64_t length = tile_.padded / lines;
    // An odd pitch puts a column's elements in different banks, where the row has room for it.
    const int64_t pitch = length < 8 ? length : length | 1;
    const auto written = cat("(int)((uint)k % ", lines, " * ", pitch, " + (uint)k / ", lines, ')');
    const auto read = cat("k + (int)((uint)k / ", length, ") * ", pitch - length);
    through_memory(tile_.padded, written, next, tile_.padded, {read}, lines * pitch);
}

} // namespace fft
