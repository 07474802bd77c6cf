// Between the transform of a real row's {{half}} pairs and the row's own {{half}} + 1 bins, where
// the pairs go by Bluestein's method. A work-item takes bins k and {{half}} - k together.
CLW_KERNEL void fft_tangle(CLW_PARAMS, long count) {
    for (int turn = 0; turn < {{turns}}; ++turn) {
        const clw_index t = ((clw_index)get_group_id(0) * {{turns}} + turn) * {{group}} + get_local_id(0);
        if (t >= (clw_index)count) return;
        const clw_index c = (clw_uindex)t % {{inner}}, pair = (clw_uindex)t / {{inner}};
        const clw_index k = (clw_uindex)pair % ({{half}} / 2 + 1), o = (clw_uindex)pair / ({{half}} / 2 + 1);
        const clw_index mirror = {{half}} - k;
        const cplx w = {{root}}(k), mirror_w = (cplx)(-w.x, w.y);
        cplx a = {{a}}, b = {{b}};
#if {{inverse}}
        a.y = k > 0 ? -a.y : 0;
        b.y = k > 0 ? -b.y : 0;
        const cplx factor = (cplx)(1, -1);
#else
        const cplx factor = (cplx)(0.5f, 0.5f);
#endif
        store0(o, k, c, tangle_{{real}}(a, b, w) * factor);
        if (mirror != k && (!{{inverse}} || k > 0)) store0(o, mirror, c, tangle_{{real}}(b, a, mirror_w) * factor);
    }
}
