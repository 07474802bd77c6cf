// Between two passes, element k of column c turns by root(k c): a coarse root times a fine one.
{
    enum { fine_count = 16, coarse = fine_count };
    real roots_x[fine_count + 1][width] __attribute__((aligned(64)));
    real roots_y[fine_count + 1][width] __attribute__((aligned(64)));
    {{integer}} column[width];
    for (int row = first_row; row < first_row + width; ++row) column[row - first_row] = {{column}};
#pragma nounroll
    for (int k = 0; k < {{length}}; ++k) {
        if (k < fine_count || k % fine_count == 0) {
#pragma nounroll
            for (int e = 0; e < width; ++e) {
                const cplx w = {{root}}(column[e] * k);
                roots_x[min(k, (int)coarse)][e] = w.x, roots_y[min(k, (int)coarse)][e] = w.y;
            }
        }
        const across_t *const x = (across_t*)roots_x, *const y = (across_t*)roots_y;
        const int c = k < fine_count ? 0 : coarse, f = k % fine_count;
        const across_t wx = x[c] * x[f] - y[c] * y[f], wy = x[c] * y[f] + y[c] * x[f];
        const across_t vx = RE({{data}}, k), vy = IM({{data}}, k);
        RE({{data}}, k) = vx * wx - vy * wy, IM({{data}}, k) = vx * wy + vy * wx;
    }
}
