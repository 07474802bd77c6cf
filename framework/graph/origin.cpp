#include "graph/origin.hpp"

#include "core/messages.hpp"

namespace clweave {

StageNumber Origin::full_number() const {
    StageNumber numbers = parent ? parent->full_number() : StageNumber();
    numbers.push_back(number);
    return numbers;
}

Error Origin::locate(const Error& error, const Value& values) const {
    if (error.place.line > 0) {
        return error;
    }
    const auto option = options.find(error.option);
    Place where = option != options.end() ? option->second : place;
    // An error within an expression points into the line, where that holds the expression verbatim.
    const Value* value = values.find(error.option);
    if (error.place.column > 0 && value != nullptr && !value->text.empty() && where.column > 0) {
        const size_t start = where.excerpt.find(value->text, where.column - 1);
        if (start <= static_cast<size_t>(where.column)) {
            where.column = static_cast<int>(start) + error.place.column;
            where.length = error.place.length;
        }
    }
    return locate_at(error, std::move(where));
}

Error Origin::locate_at(const Error& error, Place where) const {
    return Error(error.status, cat(title(), ": ", error.what()))
        .at(inside(parent.get(), std::move(where)))
        .caused_by(error.cause);
}

Place inside(const Origin* holder, Place where) {
    for (; holder != nullptr; holder = holder->parent.get()) {
        where.notes += format_message(holder->place, "note", "inside " + holder->title());
    }
    return where;
}

} // namespace clweave
