#include "yaml/id_scope.hpp"

#include <clweave/sdk/suggest.hpp>

namespace clweave {
namespace {

bool has_id(const YamlNode& stage, const std::string& id) {
    const YamlNode* own = stage.find("id");
    return own != nullptr && own->text == id;
}

bool body_has_id(const YamlNode& stage, const std::string& id) {
    const YamlNode* body = stage.find("stages");
    return body != nullptr && std::ranges::any_of(body->items, [&](const YamlNode& inner) {
               return has_id(inner, id) || body_has_id(inner, id);
           });
}

} // namespace

IdScope::IdScope(const DefinitionFile& source, Parameters& values, const YamlNode& list,
                 std::shared_ptr<const Origin> holder, const IdScope* outer)
    : file(source), parameters(values), stages(list), owner(std::move(holder)), outer_(outer) {}

void IdScope::provide(const std::string& name, ArrayId array, const char* what) {
    ids_[name] = array;
    uses_[name] = cat("for ", what);
    previous = previous.value_or(array);
}

void IdScope::name(const Origin& stage, ArrayId result, const Results& ports) {
    if (stage.id.empty() || stage.id.find('.') != std::string::npos) {
        throw invalid("'", stage.id, "' cannot be an id; use a name with no dot").at("id");
    }
    if (const auto [first, fresh] = uses_.emplace(stage.id, cat("on line ", stage.place.line));
        !fresh) {
        throw invalid("the id '", stage.id, "' is already used ", first->second, "; choose another")
            .at("id");
    }
    ids_[stage.id] = result;
    for (const auto& [port, array] : ports) {
        ids_[cat(stage.id, '.', port)] = array;
    }
}

ArrayId IdScope::find(const std::string& id) const {
    // An inner id hides an outer one with all its ports.
    const std::string stage = id.substr(0, id.find('.'));
    const IdScope* scope = this;
    while (scope->outer_ != nullptr && !scope->ids_.contains(stage)) {
        scope = scope->outer_;
    }
    const auto found = scope->ids_.find(id);
    if (found == scope->ids_.end()) {
        throw unknown_id(id);
    }
    return found->second;
}

Error IdScope::unknown_id(const std::string& id) const {
    std::set<std::string> known;
    std::set<std::string> hidden;
    for (const IdScope* scope = this; scope != nullptr; scope = scope->outer_) {
        const auto prefix = scope->owner ? number_text(scope->owner->full_number()) + '.' : "";
        const auto& list = scope->stages.items;
        for (size_t k = 0; k < list.size(); ++k) {
            if (k >= scope->stages_done && has_id(list[k], id)) {
                return invalid("'", id, "' comes from stage ", prefix, k + 1,
                               "; a stage can take only the results of earlier ones");
            }
            if (k < scope->stages_done && body_has_id(list[k], id)) {
                return invalid("'", id, "' is inside the loop of stage ", prefix, k + 1,
                               "; carry it or collect it, and take the loop's port");
            }
        }
        for (const auto& entry : scope->ids_) {
            const size_t dot = entry.first.find('.');
            if ((dot == std::string::npos) == (id.find('.') == std::string::npos) &&
                !hidden.contains(entry.first.substr(0, dot))) {
                known.insert(entry.first);
            }
        }
        for (const auto& entry : scope->uses_) {
            hidden.insert(entry.first);
        }
    }
    return invalid("no earlier stage gives '", id, "'",
                   known.empty() ? "; name one with 'id'"
                                 : suggest(id, {known.begin(), known.end()}));
}

} // namespace clweave
