// The value `weight` of the way from `low` to `high`, rounded as NumPy rounds it.
#pragma OPENCL FP_CONTRACT OFF
if (weight == 0) {
    return low;
}
#if {{is_median}}
return (low + high) / 2;
#else
if (low == high) {
    return low;
}
return weight < 0.5f ? low + (high - low) * weight : high - (high - low) * (1 - weight);
#endif
