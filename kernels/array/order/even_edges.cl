// Edge i of {{bins}} equal bins from in0 to in1, rounded as numpy.linspace rounds it.
{{wide}} first = in0(), last = in1();
if (!isfinite(first) || !isfinite(last)) {
    clw_fail();
    return NAN;
}
if (first == last) {
    first -= 0.5f;
    last += 0.5f;
}
return i < {{bins}} ? i * ((last - first) / {{bins}}) + first : last;
