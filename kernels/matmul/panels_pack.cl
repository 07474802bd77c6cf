// A job packs some panels over some of k, and reaches far along whichever is last in memory.
#define JOB_PANELS(side) ((side) == A ? {{panels_a}} : {{panels_b}})
#define JOB_DEPTH(side) ((side) == A ? {{depth_a}} : {{depth_b}})

// The place in a strip of term t of real line x.
#define PLACE(side, x, t) ((side) == A ? (x) * TERMS + (t) : (t) * PANEL(B) + (x))

// Packs one panel's strip that starts at (line, k), in pieces of lines x depth elements.
INLINE void pack_strip(PARAMS, const int side, clw_index matrix, clw_index line, clw_index k,
                       R* to) {
    const int lines = side == B && ALONG_K(B) ? STRIP : PANEL(side) / REAL_LINES(side);
    const int depth = side == B && !ALONG_K(B) ? 1 : STRIP;
#pragma nounroll
    for (int d = 0; d < STRIP; d += depth) {
#pragma nounroll
        for (int i = 0; i < PANEL(side) / REAL_LINES(side); i += lines) {
            T block[PANEL(A) * STRIP + PANEL(B)];
            load_block(ARGS, side, matrix, line + i, k + d, lines, depth, false, block);
            const int across = lines * REAL_LINES(side), terms = depth * PARTS;
            UNROLL_INLINED
            for (int e = 0; e < across * terms; ++e) {
                const int x = side == A ? e / terms : e % across;
                const int t = side == A ? e % terms : e / across;
                to[PLACE(side, i * REAL_LINES(side) + x, d * PARTS + t)] =
                    real_entry(side, block[x / REAL_LINES(side) * depth + t / PARTS],
                               x % REAL_LINES(side), t % PARTS);
            }
        }
    }
}

// The same for a strip that reaches past the matrix.
INLINE void pack_edge(PARAMS, const int side, clw_index matrix, clw_index line, clw_index k, R* to) {
    for (int e = 0; e < PANEL(side) * TERMS; ++e) {
        to[e] = 0;
    }
#pragma nounroll
    for (int d = 0; d < min(K - k, (clw_index)STRIP); ++d) {
#pragma nounroll
        for (int i = 0; i < min(LINES(side) - line, (clw_index)(PANEL(side) / REAL_LINES(side))); ++i) {
            const T value = load_element(ARGS, side, matrix, line + i, k + d);
            UNROLL_INLINED
            for (int e = 0; e < REAL_LINES(side) * PARTS; ++e) {
                to[PLACE(side, i * REAL_LINES(side) + e / PARTS, d * PARTS + e % PARTS)] =
                    real_entry(side, value, e / PARTS, e % PARTS);
            }
        }
    }
}

INLINE void pack_job(PARAMS, const int side, clw_index job, global R* restrict packed,
                     bool past_caches) {
    const int lines = PANEL(side) / REAL_LINES(side);
    const clw_index across = CEIL_DIV(PANELS(side), JOB_PANELS(side));
    const clw_index first = job % across * JOB_PANELS(side);
    const clw_index begin = job / across % CEIL_DIV(K, JOB_DEPTH(side)) * JOB_DEPTH(side);
    const clw_index matrix = job / across / CEIL_DIV(K, JOB_DEPTH(side));
#pragma nounroll
    for (clw_index panel = first; panel < min(first + JOB_PANELS(side), PANELS(side)); ++panel) {
#pragma nounroll
        for (clw_index k = begin; k < min(begin + JOB_DEPTH(side), K); k += STRIP) {
            union {
                R reals[(PANEL(A) + PANEL(B)) * TERMS];
                strip_t vectors[PANEL(A) + PANEL(B)];
            } strip;
            if ((RAGGED(side, lines) && (panel + 1) * lines > LINES(side)) ||
                (K_UNIT % STRIP != 0 && k + STRIP > K)) {
                pack_edge(ARGS, side, matrix, panel * lines, k, strip.reals);
            } else {
                pack_strip(ARGS, side, matrix, panel * lines, k, strip.reals);
            }
            global strip_t* const to = (global strip_t*)(packed + panel_start(ARGS, side, matrix, panel, k));
            UNROLL_INLINED
            for (int e = 0; e < PANEL(side); ++e) {
                clw_stream(strip_t, to + e, strip.vectors[e], past_caches)
            }
        }
    }
}

CLW_KERNEL void matmul_pack(PARAMS, global R* restrict packed_a, global R* restrict packed_b,
                            long jobs_a, int past_caches) {
    const clw_index job = get_group_id(0);
    if (job < jobs_a) {
        pack_job(ARGS, A, job, packed_a, past_caches);
    } else {
        pack_job(ARGS, B, job - jobs_a, packed_b, past_caches);
    }
}
