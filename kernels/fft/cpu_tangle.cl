// tangle() of elements k and {{half}} - k, written on separate parts so that the loop vectorises.
for (int k = 0; k < {{length}}; ++k) {
    global const real* const w = (global const real*)(table0 + {{table}});
    for (int row = 0; row < width; ++row) {
        const int a = k * width + row, b = ({{half}} - k) * width + row;
        const real dx = {{from}}[a] - {{from}}[b], dy = {{from}}[a + imag] + {{from}}[b + imag];
        {{to}}[a] = w[2 * k] * dy + (w[2 * k + 1] * dx + ({{from}}[a] + {{from}}[b]));
        {{to}}[a + imag] = w[2 * k + 1] * dy + (({{from}}[a + imag] - {{from}}[b + imag]) - w[2 * k] * dx);
    }
}
