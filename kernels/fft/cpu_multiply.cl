// Multiplies by a table, conjugating the data first if asked, and pads with zeros.
for (int k = 0; k < {{length}}; ++k) {
    global const real* const w = (global const real*)(table0 + {{table}});
    const across_t x = RE({{data}}, k), y = {{conjugate}} ? -IM({{data}}, k) : IM({{data}}, k);
    RE({{data}}, k) = x * w[2 * k] - y * w[2 * k + 1], IM({{data}}, k) = x * w[2 * k + 1] + y * w[2 * k];
}
for (int k = {{length}}; k < {{padded}}; ++k) RE({{data}}, k) = IM({{data}}, k) = 0;
