// Between two passes, element k of column c turns by root(k c): a coarse root times a fine one.
{
    enum { fine_count = 16 };
    real fine_x[fine_count][width], fine_y[fine_count][width], coarse_x[width], coarse_y[width];
    {{integer}} column[width];
    for (int row = 0; row < width; ++row) column[row] = {{column}};
    for (int k = 0; k < {{length}}; ++k) {
        if (k < fine_count) {
            for (int row = 0; row < width; ++row) {
                const cplx w = {{root}}(column[row] * k);
                fine_x[k][row] = w.x, fine_y[k][row] = w.y;
            }
        }
        if (k % fine_count == 0) {
            for (int row = 0; row < width; ++row) {
                const cplx w = {{root}}(column[row] * k);
                coarse_x[row] = w.x, coarse_y[row] = w.y;
            }
        }
        real* const v = {{data}} + k * width;
        for (int row = 0; row < width; ++row) {
            const real fx = fine_x[k % fine_count][row], fy = fine_y[k % fine_count][row];
            const real wx = coarse_x[row] * fx - coarse_y[row] * fy, wy = coarse_x[row] * fy + coarse_y[row] * fx;
            const real x = v[row], y = v[row + imag];
            v[row] = x * wx - y * wy, v[row + imag] = x * wy + y * wx;
        }
    }
}
