#include "advice.hpp"

#include <map>

namespace clweave::io {
namespace {

/// The commonest kind of row with numbers.
struct UsualRows {
    const SampleRow* first = nullptr;
    int64_t count = 0;
    std::vector<size_t> numeric; ///< its columns of numbers

    explicit UsualRows(std::span<const SampleRow> rows) {
        std::map<std::vector<CellKind>, std::pair<const SampleRow*, int64_t>> kinds;
        size_t best = 0;
        for (const SampleRow& row : rows) {
            auto& [earliest, seen] = kinds.try_emplace(row.kinds, &row, 0).first->second;
            if (const size_t weight = ++seen * row.weight(); weight > best) {
                best = weight;
                first = earliest;
                count = seen;
            }
        }
        for (size_t k = 0; first != nullptr && k < first->kinds.size(); ++k) {
            if (first->kinds[k] == CellKind::number) {
                numeric.push_back(k);
            }
        }
    }

    /// Has numbers, perhaps misspelled, wherever the body has.
    [[nodiscard]] bool is_within(const SampleRow& row) const {
        const auto count_of = [&](CellKind own) {
            return row.kinds.count(own, first->kinds, CellKind::number);
        };
        return row.is_comment ||
               count_of(CellKind::number) + count_of(CellKind::other) == numeric.size();
    }

    /// Leaving out the rows before the body would lose samples.
    [[nodiscard]] bool starts_at(const SampleRow& row) const {
        return std::all_of(&row, first, [&](const SampleRow& other) { return is_within(other); });
    }

    /// The first row of samples, which may have settings beside it. `top` is the first of all.
    [[nodiscard]] const SampleRow* first_sample(const SampleRow* top) const {
        const SampleRow* start = first;
        for (const SampleRow* row = first; row > top && is_within(row[-1]);) {
            start = has_setting(*--row) ? row : start;
        }
        return start;
    }

    /// It is a few notes or statistics below a table.
    [[nodiscard]] bool is_footer(const RowsAbove& above) const {
        const bool is_poorer = first->kinds[0] == CellKind::name ||
                               numeric.size() < above.kinds.count(CellKind::number);
        return count <= above.count && first->kinds != above.kinds && is_poorer &&
               !is_unlike(above.kinds);
    }

    /// Has a name where the body has none.
    [[nodiscard]] bool is_unlike(const CellKinds& kinds) const {
        return kinds.count(CellKind::name) >
               kinds.count(CellKind::name, first->kinds, CellKind::name);
    }

    /// Has a name and a value where the body has nothing.
    [[nodiscard]] bool has_setting(const SampleRow& row) const {
        const auto count_of = [&](CellKind own) {
            return row.kinds.count(own, first->kinds, CellKind::missing);
        };
        return is_unlike(row.kinds) &&
               count_of(CellKind::name) + count_of(CellKind::number) + count_of(CellKind::other) >=
                   2;
    }
};

} // namespace

bool has_settings_beside(std::span<const SampleRow> rows) {
    const UsualRows body(rows);
    return body.first != nullptr && body.has_setting(rows[0]) && body.starts_at(rows[0]);
}

std::string way_to_table(std::span<const SampleRow> rows, const RowsAbove& above,
                         const CsvOptions& options) {
    const UsualRows body(rows);
    if (body.first == nullptr || body.is_footer(above)) {
        return above.count == 0 ? ""
                                : cat("; if the table ends above it, set 'rows' to ", above.count);
    }
    const std::string columns = cat("'columns' to [", join(body.numeric), ']');
    const bool is_usual = body.first == rows.data();
    const bool is_beside = has_settings_beside(rows);
    if (is_beside && rows[0].extent() > body.first->kinds.size()) {
        return "; if those are settings beside the samples, remove them";
    }
    if (is_beside || (is_usual && above.count == 0 && body.numeric.size() < rows[0].kinds.size())) {
        return "; for the columns of numbers, set " + columns;
    }
    if (is_usual) {
        return "";
    }
    if (std::ranges::equal(rows[0].cells, above.names) && above.count > 0) {
        return cat("; another table begins there, so set 'rows' to ", above.count,
                   " for the first, or 'skip' to ", rows[0].line - 1, " for the second");
    }
    // Settings may be a short table of their own, or have labels where the samples have none.
    const bool is_new_header = !above.names.empty() && !rows[0].has(CellKind::number) &&
                               rows[0].extent() > 1 && rows[0].extent() == body.first->extent() &&
                               body.count > 8 * above.count;
    if ((above.count > 0 && !body.is_unlike(above.kinds) && !is_new_header) ||
        (body.starts_at(rows[0]) && body.first->kinds[0] != CellKind::missing)) {
        return cat("; the rows of numbers go on at line ", body.first->line);
    }
    // Directly under the header, a lone row with some of the numbers is a sample that went wrong.
    if (!above.names.empty() && !above.has_settings && body.first == rows.data() + 1 &&
        rows[0].has(CellKind::number) && rows[0].kinds.size() == body.first->kinds.size()) {
        return "; 'skip' would lose this row and the header";
    }
    const SampleRow* start = body.first_sample(rows.data() + 1);
    const SampleRow& last = start[-1];
    const bool is_named =
        last.extent() == body.first->extent() && !last.has(CellKind::number) && last.extent() > 1;
    const bool needs_columns =
        options.columns.empty()
            ? body.numeric.size() < body.first->extent()
            : !is_named && std::ranges::any_of(options.columns, [](const std::string& name) {
                  return kind_of(name) == CellKind::name;
              });
    return cat("; if the samples start on line ", start->line, ", set 'skip' to ",
               (is_named ? last.line : start->line) - 1, needs_columns ? " and " + columns : "");
}

} // namespace clweave::io
