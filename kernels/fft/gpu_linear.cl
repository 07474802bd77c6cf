// The work-items walk the whole tile in order, so that short rows still coalesce.
#pragma unroll
for (int j = 0; j < {{slots}}; ++j) {
    const int row = (uint)(item + j * {{items}}) / {{length}}, k = (uint)(item + j * {{items}}) % {{length}};
    if (active && ((j + 1) * {{items}} <= {{width}} * {{length}} || row < {{width}})) {
        {{body}}
    }
}
