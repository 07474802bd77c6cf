// The body of a gather, whose inputs are x, xp and fp. It treats infinities as NumPy does.
typedef {{real}} real;
const real x = {{x}};
clw_index low = 0, high = {{length}} - 1;
if (isnan(x)) {
    return (clw_out)(NAN);
}
if (x < (real)in1(low)) {
    return {{left}};
}
if (x >= (real)in1(high)) {
    return x > (real)in1(high) ? {{right}} : {{high_value}};
}
while (high - low > 1) { // xp[low] <= x < xp[high]
    const clw_index middle = low + (high - low) / 2;
    const bool is_past = x >= (real)in1(middle);
    low = is_past ? middle : low;
    high = is_past ? high : middle;
}
const real start = in1(low), end = in1(high);
const clw_out first = {{low_value}}, last = {{high_value}};
if (x == start) {
    return first;
}
const clw_out slope = (last - first) / (end - start);
const clw_out forward = slope * (x - start) + first;
const clw_out backward = slope * (x - end) + last;
return !isnan(forward) ? forward : !isnan(backward) || first != last ? backward : first;
