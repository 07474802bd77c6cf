// tangle() of elements k and {{half}} - k, written on separate parts so that the loop vectorises.
for (int k = 0; k < {{length}}; ++k) {
    global const real* const w = (global const real*)(table0 + {{table}});
    const int m = {{half}} - k;
    const across_t ax = RE({{from}}, k), ay = IM({{from}}, k), bx = RE({{from}}, m), by = IM({{from}}, m);
    const across_t dx = ax - bx, dy = ay + by;
    RE({{to}}, k) = w[2 * k] * dy + (w[2 * k + 1] * dx + (ax + bx));
    IM({{to}}, k) = w[2 * k + 1] * dy + ((ay - by) - w[2 * k] * dx);
}
