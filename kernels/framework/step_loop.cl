// The steps of a loop. The inner block hides some of CLW_PARAMS by this step's buffers and number,
// so one step's statements need no change. The host closes both braces after those statements.
for (long clw_left = clw_steps; clw_left > 0; --clw_left) {
    // Work-items with no row keep to the first values, which nobody writes.
    const bool clw_is_first = clw_left == clw_steps || {{is_idle}};
    const long clw_this_step = clw_loop_step + clw_steps - clw_left;
{{choices}}
    {
        const long clw_loop_step = clw_this_step;
{{shadows}}
