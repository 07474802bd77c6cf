#include "signature.hpp"

#include <span>

namespace clweave::opencl {
namespace {

using Words = std::span<const std::string>;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word_part(char c) {
    return is_digit(c) || c == '_' || ((c | 32) >= 'a' && (c | 32) <= 'z');
}

// Just past the quoted text that opens at `start`. One that is never closed ends with its line.
size_t quote_end(std::string_view text, size_t start) {
    size_t at = start + 1;
    while (at < text.size() && text[at] != text[start] && text[at] != '\n') {
        at += text[at] == '\\' ? 2 : 1;
    }
    return std::min(at + 1, text.size());
}

// The index of the parenthesis that closes the one at `open`, or the end.
size_t closing(Words words, size_t open) {
    int depth = 0;
    for (size_t at = open; at < words.size(); ++at) {
        depth += words[at] == "(" ? 1 : words[at] == ")" ? -1 : 0;
        if (depth == 0) {
            return at;
        }
    }
    return words.size();
}

std::vector<std::string> without_attributes(Words words) {
    std::vector<std::string> kept;
    for (size_t at = 0; at < words.size(); ++at) {
        if (words[at] == "__attribute__") {
            at = closing(words, at + 1);
        } else {
            kept.push_back(words[at]);
        }
    }
    return kept;
}

Parameter read_parameter(Words words) {
    constexpr std::array scalars{"char", "uchar", "short", "ushort", "int",   "uint",
                                 "long", "ulong", "half",  "float",  "double"};
    Parameter parameter;
    for (const std::string& word : words) {
        parameter.name = is_name(word) ? word : parameter.name;
        parameter.is_pointer = parameter.is_pointer || word == "*" || word == "[";
        parameter.is_local = parameter.is_local || word == "local" || word == "__local";
    }
    for (const std::string& word : words) {
        const auto stem = word.substr(0, word.find_last_not_of("0123456789") + 1);
        if (word != parameter.name && parameter.scalar.empty() &&
            std::ranges::count(scalars, stem) != 0) {
            parameter.scalar = stem;
        }
    }
    if (std::ranges::count(words, "unsigned") != 0) {
        parameter.scalar = 'u' + (parameter.scalar.empty() ? "int" : parameter.scalar);
    }
    return parameter;
}

Signature read_signature(const std::string& name, Words list) {
    Signature signature{name};
    signature.certain = std::ranges::count(list, "#") + std::ranges::count(list, "(") == 0;
    for (auto start = list.begin(); start < list.end();) {
        const auto end = std::find(start, list.end(), ",");
        if (end - start > 1) {
            signature.parameters.push_back(read_parameter({start, end}));
        } else if (*start != "void") {
            signature.certain = false;
        }
        start = end == list.end() ? end : end + 1;
    }
    return signature;
}

} // namespace

bool is_name(std::string_view text) {
    return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_word_part);
}

std::string without_comments(std::string text) {
    for (size_t at = 0; at < text.size();) {
        const auto opening = std::string_view(text).substr(at, 2);
        if (opening == "//" || opening == "/*") {
            const std::string_view last = opening == "//" ? "\n" : "*/";
            const size_t found = text.find(last, at + 2);
            for (const size_t end = found == std::string::npos ? text.size() : found + last.size();
                 at < end; ++at) {
                text[at] = text[at] == '\n' ? '\n' : ' ';
            }
        } else {
            at = text[at] == '"' || text[at] == '\'' ? quote_end(text, at) : at + 1;
        }
    }
    return text;
}

std::vector<std::string> tokens(std::string_view text) {
    std::vector<std::string> words;
    for (size_t at = 0, end = 0; at < text.size(); at = end) {
        end = text[at] == '"' || text[at] == '\'' ? quote_end(text, at) : at + 1;
        while (is_word_part(text[at]) && end < text.size() && is_word_part(text[end])) {
            ++end;
        }
        if (static_cast<unsigned char>(text[at]) > ' ' && text[at] != '\\') {
            words.emplace_back(text.substr(at, end - at));
        }
    }
    return words;
}

std::vector<Signature> find_kernels(const std::string& code) {
    const auto all = without_attributes(tokens(without_comments(code)));
    const Words words(all);
    std::vector<Signature> kernels;
    for (size_t at = 0; at + 3 < words.size(); ++at) {
        const auto head = words.subspan(at, 2);
        if (std::ranges::count(head, "kernel") + std::ranges::count(head, "__kernel") == 1 &&
            std::ranges::count(head, "void") == 1 && words[at + 3] == "(") {
            const size_t first = at + 4;
            kernels.push_back(read_signature(words[at + 2],
                                             words.subspan(first, closing(words, at + 3) - first)));
        }
    }
    return kernels;
}

void check_parameter(const Parameter& parameter, const ArrayType& array, const std::string& role) {
    const auto fix =
        cat("declare it as `global ", opencl_type(array.dtype), "* ", parameter.name, '`');
    if (parameter.is_local || (!parameter.scalar.empty() && !parameter.is_pointer)) {
        throw invalid("the parameter '", parameter.name, "' gets ", role, "; ", fix,
                      ", and pass numbers through 'defines'");
    }
    const bool holds_bool = array.dtype == Dtype::boolean && parameter.scalar == "char";
    if (!parameter.scalar.empty() && parameter.scalar != opencl_type(real_of(array.dtype)) &&
        !holds_bool) {
        throw invalid("the parameter '", parameter.name, "' points to ", parameter.scalar, ", and ",
                      role, " is ", array.dtype, "; ", fix, ", or change the array's dtype");
    }
}

} // namespace clweave::opencl
