// Multiplies by a table, conjugating the data first if asked, and pads with zeros.
for (int k = 0; k < {{length}}; ++k) {
    global const real* const w = (global const real*)(table0 + {{table}});
    for (int at = k * width; at < (k + 1) * width; ++at) {
        const real x = {{data}}[at], y = {{conjugate}} ? -{{data}}[at + imag] : {{data}}[at + imag];
        {{data}}[at] = x * w[2 * k] - y * w[2 * k + 1], {{data}}[at + imag] = x * w[2 * k + 1] + y * w[2 * k];
    }
}
for (int at = {{length}} * width; at < {{padded}} * width; ++at) {{data}}[at] = {{data}}[at + imag] = 0;
