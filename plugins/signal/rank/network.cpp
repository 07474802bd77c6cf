// The columns that all the windows of a run share are sorted once. Each half of the run merges in
// what its own windows share, and so on down to single windows. After each merge, the keys that are
// too low or too high to be a median are dropped. Merges are Batcher's odd-even ones.
#include "network.hpp"

#include <clweave/sdk/text.hpp>

#include <algorithm>
#include <map>
#include <set>
#include <vector>

namespace clweave::ranks {
namespace {

/// Numbers of values, in rising order of the values.
using Sorted = std::vector<int>;

class Network {
  public:
    Network(int rows, int size) : rows_(rows), size_(size) {}

    /// The columns from `first` to before `end` are merged. The median has `rank` among what is
    /// kept of them and the window's other keys.
    struct Shared {
        int first = 0;
        int end = 0;
        Sorted kept;
        int rank = 0;
    };

    /// Adds the windows that start from column `first` to before `end`.
    void add_windows(int first, int end, Shared shared) {
        if (end - 1 < first + size_) {
            widen(shared, end - 1, first + size_);
        }
        if (end - first == 1) {
            write(shared.kept[0]);
            text += cat("    medians[", first, "] = v", shared.kept[0], ";\n");
            return;
        }
        const int middle = (first + end + 1) / 2;
        add_windows(first, middle, shared);
        add_windows(middle, end, shared);
    }

    std::string text;

  private:
    struct Definition {
        std::string code;
        std::vector<int> operands;
    };

    /// Equal expressions are one value.
    int define(const std::string& code, const std::vector<int>& operands = {}) {
        const auto [found, is_new] = numbers_.emplace(code, static_cast<int>(definitions_.size()));
        if (is_new) {
            definitions_.push_back({code, operands});
        }
        return found->second;
    }

    /// Only values that a median needs enter the text.
    void write(int value) {
        if (written_.insert(value).second) {
            for (const int operand : definitions_[value].operands) {
                write(operand);
            }
            text += cat("    const key_t v", value, " = ", definitions_[value].code, ";\n");
        }
    }

    void append_in_order(Sorted& list, int a, int b) {
        for (const char* function : {"min", "larger"}) {
            list.push_back(
                define(cat(function, "(v", std::min(a, b), ", v", std::max(a, b), ')'), {a, b}));
        }
    }

    static Sorted every_other(const Sorted& list, size_t first) {
        Sorted half;
        for (size_t k = first; k < list.size(); k += 2) {
            half.push_back(list[k]);
        }
        return half;
    }

    Sorted merged(const Sorted& a, const Sorted& b) {
        if (a.empty() || b.empty()) {
            return a.empty() ? b : a;
        }
        Sorted all;
        if (a.size() == 1 && b.size() == 1) {
            append_in_order(all, a[0], b[0]);
            return all;
        }
        const Sorted even = merged(every_other(a, 0), every_other(b, 0));
        const Sorted odd = merged(every_other(a, 1), every_other(b, 1));
        all.push_back(even[0]);
        for (size_t k = 0; k < odd.size(); ++k) {
            if (k + 1 < even.size()) {
                append_in_order(all, odd[k], even[k + 1]);
            } else {
                all.push_back(odd[k]);
            }
        }
        if (even.size() == odd.size() + 2) {
            all.push_back(even.back());
        }
        return all;
    }

    Sorted sorted_rows(int column, int first, int end) {
        if (end - first == 1) {
            return {define(cat("KEY(", first, ", ", column, ')'))};
        }
        const Sorted upper = sorted_rows(column, first, (first + end) / 2);
        return merged(upper, sorted_rows(column, (first + end) / 2, end));
    }

    Sorted sorted_columns(int first, int end) {
        if (end - first <= 1) {
            return first < end ? sorted_rows(first, 0, rows_) : Sorted();
        }
        const Sorted left = sorted_columns(first, (first + end) / 2);
        return merged(left, sorted_columns((first + end) / 2, end));
    }

    void widen(Shared& shared, int first, int end) {
        if (shared.first == shared.end) {
            shared.first = shared.end = first;
        }
        const Sorted left = merged(shared.kept, sorted_columns(first, shared.first));
        const Sorted all = merged(left, sorted_columns(shared.end, end));
        const int others = rows_ * (size_ - (end - first));
        const int too_low = std::max(shared.rank - others, 0);
        const int too_high = std::min(shared.rank + 1, static_cast<int>(all.size()));
        shared = {
            first, end, {all.begin() + too_low, all.begin() + too_high}, shared.rank - too_low};
    }

    int rows_;
    int size_;
    std::vector<Definition> definitions_;
    std::map<std::string, int> numbers_;
    std::set<int> written_;
};

} // namespace

std::string median_network(int rows, int size, int run) {
    Network network(rows, size);
    network.add_windows(0, run, {0, 0, {}, rows * size / 2});
    return network.text;
}

} // namespace clweave::ranks
