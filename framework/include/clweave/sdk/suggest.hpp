// The "did you mean" of error messages.
#pragma once

#include <clweave/sdk/text.hpp>

#include <algorithm>
#include <vector>

namespace clweave {

/// Insertions, deletions, changes and swaps of neighbours between two words, ignoring case.
inline size_t edit_distance(std::string_view a, std::string_view b) {
    const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
    std::vector<std::vector<size_t>> d(a.size() + 1, std::vector<size_t>(b.size() + 1));
    for (size_t i = 0; i <= a.size(); ++i) {
        for (size_t j = 0; j <= b.size(); ++j) {
            if (i == 0 || j == 0) {
                d[i][j] = i + j;
                continue;
            }
            const size_t change = lower(a[i - 1]) == lower(b[j - 1]) ? 0 : 1;
            d[i][j] = std::min({d[i - 1][j] + 1, d[i][j - 1] + 1, d[i - 1][j - 1] + change});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                d[i][j] = std::min(d[i][j], d[i - 2][j - 2] + 1);
            }
        }
    }
    return d[a.size()][b.size()];
}

/// In halves of an edit. A word that starts the other, as hann does hanning, is 3 away at most.
inline size_t word_distance(std::string_view a, std::string_view b) {
    const size_t shorter = std::min(a.size(), b.size());
    const size_t edits = 2 * edit_distance(a, b);
    return shorter >= 3 && a.substr(0, shorter) == b.substr(0, shorter) ? std::min<size_t>(edits, 3)
                                                                        : edits;
}

/// The end of a message about an unknown word: "; did you mean 'x'?", or else the choices.
inline std::string suggest(std::string_view word, const std::vector<std::string>& choices) {
    constexpr size_t longest_word = 64;
    constexpr size_t most_listed = 40;
    const std::string* best = nullptr;
    // One edit for each three letters: with more, any short word resembles any other.
    size_t least = word.size() < 2 ? 1 : 2 * std::max<size_t>(word.size() / 3, 1) + 2;
    for (const auto& choice : choices) {
        if (word.size() <= longest_word && choice.size() <= longest_word) {
            if (const size_t distance = word_distance(word, choice); distance < least) {
                least = distance;
                best = &choice;
            }
        }
    }
    if (best != nullptr) {
        return cat("; did you mean '", *best, "'?");
    }
    return choices.empty() || choices.size() > most_listed ? ""
                                                           : cat("; choose from ", join(choices));
}

} // namespace clweave
