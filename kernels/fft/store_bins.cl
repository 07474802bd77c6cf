// The first pass kept half its bins. Each result past the middle is the conjugate of a bin that
// was left out, unless the first pass's bin is its own mirror.
const clw_index low = (clw_uindex)other % {{first_bins}};
const clw_index bin = (clw_index)((clw_uindex)other / {{first_bins}}) * {{first_length}} + low + (clw_index)k * {{step}};
const bool mirrored = 2 * bin > {{length}};
if (!mirrored || (low != 0 && 2 * low != {{first_length}}))
    store0(o, mirrored ? {{length}} - bin : bin, inside, ((cplx)(y.x, mirrored ? -y.y : y.y)));
