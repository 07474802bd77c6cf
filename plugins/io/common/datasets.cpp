#include "datasets.hpp"

#include "numbers.hpp"

#include <clweave/sdk/suggest.hpp>

namespace clweave::io {

size_t choose_dataset(const FormatFile& source, const std::vector<std::string>& names) {
    constexpr size_t most_shown = 10;
    const auto some = [&] {
        std::vector<std::string> shown(
            names.begin(), names.begin() + std::min<ptrdiff_t>(std::ssize(names), most_shown));
        return cat(printable(join(shown)), names.size() > most_shown
                                               ? cat(" and ", names.size() - most_shown, " more")
                                               : "");
    };
    if (names.empty()) {
        throw bad_file(source.name, "holds no array of numbers");
    }
    if (!source.stage.has("dataset")) {
        if (names.size() > 1) {
            throw bad_file(source.name, "has ", names.size(), " datasets; set 'dataset' to one of ",
                           some());
        }
        return 0;
    }
    const std::string& given = source.stage.text("dataset");
    const std::string asked = given.substr(given.starts_with('/') ? 1 : 0);
    if (const auto count = std::ranges::count(names, asked); count > 1) {
        throw bad_file(source.name, "has ", count, " datasets named '", asked, "'");
    }
    if (const auto found = std::ranges::find(names, asked); found != names.end()) {
        return found - names.begin();
    }
    const std::string hint = printable(suggest(asked, names));
    throw invalid("'", source.name, "' has no dataset '", given, "'",
                  hint.ends_with('?') ? hint : "; choose from " + some())
        .at("dataset");
}

} // namespace clweave::io
