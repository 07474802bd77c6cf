// Kernel templates. Zero bytes part the text from the names and values of its holes.
#include "fuzz.hpp"

#include "core/template.cpp"

#include <set>

using namespace clweave;
using namespace std::string_literals;

namespace {

/// The same rules, a character at a time. Nothing stands for a refusal.
std::optional<std::string> fill_slowly(std::string_view text, const std::vector<Hole>& holes) {
    std::string result;
    std::set<const Hole*> used;
    while (!text.empty()) {
        size_t end = 2;
        while (end < text.size() && (std::isalpha(text[end]) != 0 || text[end] == '_' ||
                                     (end > 2 && std::isdigit(text[end]) != 0))) {
            ++end;
        }
        if (!text.starts_with("{{") || end == 2 || !text.substr(end).starts_with("}}")) {
            result += text.front();
            text.remove_prefix(1);
            continue;
        }
        const auto hole = std::ranges::find(holes, text.substr(2, end - 2), &Hole::name);
        if (hole == holes.end()) {
            return std::nullopt;
        }
        used.insert(&*hole);
        result += hole->code;
        text.remove_prefix(end + 2);
    }
    return used.size() == holes.size() ? std::optional(result) : std::nullopt;
}

} // namespace

std::vector<std::string> fuzz::seeds() {
    return {"butterfly{{radix}}(v);\n{{radix}}\0radix\0008"s,
            "int a[2][2] = {{{x}}, {3, 4}}; {{1, 2}} {{y_1}}\0x\0{{y_1}}\0y_1\0"s};
}

void fuzz::try_input(std::string_view input) {
    const auto next = [&] {
        const std::string part(input.substr(0, input.find('\0')));
        input.remove_prefix(std::min(part.size() + 1, input.size()));
        return part;
    };
    const std::string text = next();
    std::vector<Hole> holes;
    while (!input.empty()) {
        const std::string name = next();
        holes.emplace_back(name, next());
    }
    std::optional<std::string> filled;
    try {
        filled = fill_template(text, holes);
    } catch (const Error&) {
    }
    require(filled == fill_slowly(text, holes), "the two ways of filling agree");
}
