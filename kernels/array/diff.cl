// The body of a gather. Differences of differences, so that they round as NumPy's do.
clw_out values[{{order}} + 1];
#pragma unroll
for (int k = 0; k <= {{order}}; ++k) {
    values[k] = {{element}};
}
#pragma unroll
for (int left = {{order}}; left > 0; --left) {
#pragma unroll
    for (int k = 0; k < left; ++k) {
        const clw_out earlier = values[k], later = values[k + 1];
        values[k] = (clw_out)({{difference}});
    }
}
return values[0];
