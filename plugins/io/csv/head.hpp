// Parting a sample into a preamble, a header with perhaps a row of units, and data; and finding the
// columns by that header.
#pragma once

#include "layout.hpp"

#include <map>

namespace clweave::io {

/// Finds a row's cells by their names: as written, or else in any case.
class ColumnNames {
  public:
    explicit ColumnNames(const SampleRow* row) {
        for (size_t k = 0; row != nullptr && k < row->cells.size(); ++k) {
            names_.push_back(column_name(row->cells[k]));
            by_case_.emplace(folded(names_.back()), k);
        }
    }

    [[nodiscard]] std::vector<size_t> find(const std::string& asked) const {
        std::vector<size_t> exact;
        std::vector<size_t> alike;
        for (auto [at, end] = by_case_.equal_range(folded(asked)); at != end; ++at) {
            (names_[at->second] == asked ? exact : alike).push_back(at->second);
        }
        return exact.empty() ? alike : exact;
    }

  private:
    std::vector<std::string> names_;
    std::multimap<std::wstring, size_t> by_case_;
};

struct TableHead {
    const SampleRow* header = nullptr;
    size_t start = 0; ///< the first row of data, or a comment before it
    std::string warning;
};

/// Refuses a sample that could well be parted in two ways.
TableHead find_table_head(const CsvSample& sample, const CsvOptions& options,
                          const std::string& file);

/// Sets the columns of the result. In `columns`, a name wins over an index or a range.
void choose_columns(const CsvSample& sample, const TableHead& head, const CsvOptions& options,
                    const std::string& file, CsvLayout& layout);

} // namespace clweave::io
