// JSON on standard output.
#pragma once

#include "cli/commands.hpp"

#include <nlohmann/json.hpp>

namespace clweave {

using Json = nlohmann::ordered_json;

inline void print_json(const Json& json) {
    print(json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
}

inline Json value_json(const Value& value) {
    switch (value.kind) {
    case CLW_VALUE_BOOL:
        return value.integer != 0;
    case CLW_VALUE_INTEGER:
        return value.integer;
    case CLW_VALUE_REAL:
        return value.real;
    case CLW_VALUE_LIST: {
        Json list = Json::array();
        for (const Value& item : value.items) {
            list.push_back(value_json(item));
        }
        return list;
    }
    case CLW_VALUE_MAP: {
        Json mapping = Json::object();
        for (size_t k = 0; k < value.keys.size(); ++k) {
            mapping[value.keys[k]] = value_json(value.items[k]);
        }
        return mapping;
    }
    default:
        return to_string(value);
    }
}

} // namespace clweave
