// A work-item sums one band of one spectrum.
#define BIN(k) ((k) < {{bins}} ? load0(row, k) : 0)
#define QUAD(k) ({{real}}4)(BIN(4 * (k)), BIN(4 * (k) + 1), BIN(4 * (k) + 2), BIN(4 * (k) + 3))

CLW_KERNEL void mel_bands(CLW_PARAMS, global const int* restrict table0, global const {{real}}* restrict table1, long count) {
    const clw_uindex item = get_global_id(0);
    if (item >= (clw_uindex)count) return;
    const clw_index row = item / {{bands}}, band = item % {{bands}};
    {{sum}}
    store0(row, band, total);
}
