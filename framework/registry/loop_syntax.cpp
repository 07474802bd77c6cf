#include "registry/loop_syntax.hpp"

#include "registry/options.hpp"
#include "registry/search.hpp"

namespace clweave {

LoadedOperation loop_description() {
    LoadedOperation loop{
        {"repeat",
         "Runs its stages again and again, on arrays that are carried from step to step. Its ports "
         "are the carried names, the collected ids, and `steps`.",
         CLW_OP_NAMED_INPUTS | CLW_OP_LATER_BUILT_IN}};
    loop.inputs = {
        {"carried", "First values, as `in: {name: id, ...}`", all_types, CLW_PORT_REPEATED}};
    loop.outputs = {{"out"}};
    loop.options = {
        {"times", "The most steps; 0 gives the first values", CLW_OPTION_INTEGER, true,
         std::nullopt, not_negative},
        {"stages", "One step. Its stages see the carried names, `step` and every earlier outer id",
         stage_values, true},
        {"next", "For each carried name, the id of its value in the next step", id_values, true},
        {"until", "Id of a scalar bool; the loop ends after a step that makes it true",
         CLW_OPTION_TEXT},
        {"collect", "Ids to stack on a new first axis, with one entry for each step", id_values}};
    loop.plugin = "language";
    loop.file = install_prefix();
    loop.is_loop = true;
    return loop;
}

} // namespace clweave
