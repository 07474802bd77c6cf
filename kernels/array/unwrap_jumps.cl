// The body of a gather: the step from the element before, in periods, rounded to a whole number.
// A tie goes toward zero.
if (i{{axis}} == 0) {
    return 0;
}
const clw_out jump = {{own}} - {{previous}};
const clw_out size = jump < 0 ? -jump : jump;
if (size < {{least}}) {
    return 0;
}
#if {{is_real}}
const clw_out rest = fmod(size, {{period}});
const clw_out whole = rint((size - rest) / {{period}});
#else
const clw_out rest = size % {{period}};
const clw_out whole = size / {{period}};
#endif
const clw_out periods = whole + (rest > {{period}} - rest ? 1 : 0);
return jump < 0 ? -periods : periods;
