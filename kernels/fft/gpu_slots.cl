// Slot j is input q of butterfly b, and element k of the row. Tests on j alone fold away.
#pragma unroll
for (int j = 0; j < {{slots}}; ++j) {
    const int b0 = j / {{radix}} * {{lanes}}, q = j % {{radix}}, k0 = b0 + q * {{butterflies}};
    const int row = row_{{map}}, b = b0 + lane_{{map}}, k = k0 + lane_{{map}};
    if (k0 < {{length}} && active && (b0 + {{lanes}} <= {{butterflies}} || b < {{butterflies}}) &&
        (k0 + {{lanes}} <= {{length}} || k < {{length}})) {
        {{body}}
    }
}
