// A plugin that goes wrong while it loads, in the way that the variable FAULT names.
#include <clweave/plugin.h>

#include <cstdlib>
#include <stdexcept>
#include <string_view>

namespace {

bool has_fault(std::string_view name) {
    const char* fault = std::getenv("FAULT");
    return fault != nullptr && name == fault;
}

[[maybe_unused]] const bool constructed =
    has_fault("constructor") ? throw std::runtime_error("too early") : true;

clw_status infer(const clw_stage* /*stage*/, clw_outputs* /*outputs*/) { return CLW_OK; }

clw_status load(const clw_host* host, clw_registrar* registrar) {
    const clw_value fallback{.struct_size = sizeof fallback,
                             .kind = CLW_VALUE_REAL,
                             .real = has_fault("default") ? 0.5 : 1};
    const clw_option option{.struct_size = sizeof option,
                            .name = has_fault("key") ? "id" : "count",
                            .type = CLW_OPTION_INTEGER,
                            .fallback = &fallback};
    const clw_option* options = &option;
    const clw_operation operation{.struct_size = sizeof operation,
                                  .name = "unruly",
                                  .option_count = 1,
                                  .options = &options,
                                  .infer = infer};
    const clw_status status = registrar->add_operation(registrar, &operation);
    if (has_fault("exception")) {
        throw std::runtime_error("thrown in load");
    }
    if (has_fault("number")) {
        throw 42;
    }
    return has_fault("status") ? host->fail(CLW_INVALID, nullptr, "no licence") : status;
}

} // namespace

CLW_EXPORT const clw_plugin* clweave_plugin() {
    static const clw_plugin plugin{has_fault("size") ? 0 : sizeof plugin, CLW_ABI_VERSION, "unruly",
                                   "1.0.0", load};
    return has_fault("null") ? nullptr : &plugin;
}
