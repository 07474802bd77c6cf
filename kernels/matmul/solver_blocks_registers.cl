// Does the work of solver_blocks_panel.cl on a GPU, for a panel that fits a work-group's registers.
// A work-item has ROWS rows of it. They stay where they are, and a swap changes only their places,
// which count from the panel's top.
#define LANES {{lanes}}
#define ROWS {{rows}}

typedef struct {
    element at[PANEL];
    int place;
} row_t;

#if IS_CHOLESKY
CLW_INLINE void factor(row_t rows[ROWS], int lane, local element* lines, global uint* failed) {
#pragma unroll
    for (int k = 0; k < PANEL; ++k) {
        local element* column = lines + k * PANEL;
        if (lane < PANEL) {
            column[lane] = rows[0].at[k];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        const real diagonal = real_part(column[k]), root = sqrt(diagonal);
        if (diagonal <= 0) {
            report(failed, get_group_id(0));
        }
#pragma unroll
        for (int r = 0; r < ROWS; ++r) {
            if (rows[r].place > k) {
                rows[r].at[k] /= root;
                const element multiple = rows[r].at[k] / root;
#pragma unroll
                for (int j = k + 1; j < PANEL; ++j) {
                    rows[r].at[j] = minus_product(rows[r].at[j], multiple, conjugate(column[j]));
                }
            }
        }
    }
}
#else
#define SLOTS 8 // for the largest key, so that fewer atomics meet
#define PLACES (LANES * ROWS)

CLW_INLINE int find_pivot(const row_t rows[ROWS], const int k, int lane, local uint* slots) {
    uint key = 0;
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
        key = max(key, rows[r].place >= k ? pivot_key(rows[r].at[k], rows[r].place, PLACES) : 0);
    }
    atomic_max(slots + lane % SLOTS, key);
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int slot = 0; slot < SLOTS; ++slot) {
        key = max(key, slots[slot]);
    }
    return ~key % PLACES;
}

CLW_INLINE void factor(row_t rows[ROWS], int lane, local element* lines, local uint* slots,
                       local int* swaps, global uint* failed) {
#pragma unroll
    for (int k = 0; k < PANEL; ++k) {
        local element* pivot_row = lines + k * PANEL;
        const int pivot = find_pivot(rows, k, lane, slots + k * SLOTS);
#pragma unroll
        for (int r = 0; r < ROWS; ++r) {
            if (rows[r].place == pivot) {
                swaps[k] = pivot;
#pragma unroll
                for (int j = k; j < PANEL; ++j) {
                    pivot_row[j] = rows[r].at[j];
                }
            }
            rows[r].place = swapped(rows[r].place, k, pivot);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (magnitude(pivot_row[k]) == 0) {
            report(failed, get_group_id(0));
        }
#pragma unroll
        for (int r = 0; r < ROWS; ++r) {
            if (rows[r].place > k) {
                rows[r].at[k] = quotient(rows[r].at[k], pivot_row[k]);
#pragma unroll
                for (int j = k + 1; j < PANEL; ++j) {
                    rows[r].at[j] = minus_product(rows[r].at[j], rows[r].at[k], pivot_row[j]);
                }
            }
        }
    }
}
#endif

CLW_KERNEL void solver_blocks_registers(CLW_PARAMS, SYSTEMS, long first, global moves_t* moves,
                                        global uint* failed) {
    local element lines[PANEL * PANEL] __attribute__((aligned(16)));
    const long system = get_group_id(0);
    const int lane = get_local_id(0);
    row_t rows[ROWS];
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
        const int place = lane + r * LANES;
        rows[r].place = first + place < height ? place : -1;
#pragma unroll
        for (int j = 0; j < PANEL; ++j) {
            rows[r].at[j] = rows[r].place >= 0 ? AT(first + place, first + j) : from_real(0);
        }
    }
#if IS_CHOLESKY
    factor(rows, lane, lines, failed);
#else
    local uint slots[PANEL * SLOTS] __attribute__((aligned(16)));
    local int swaps[PANEL];
    for (int slot = lane; slot < PANEL * SLOTS; slot += LANES) {
        slots[slot] = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    factor(rows, lane, lines, slots, swaps, failed);
    write_moves(swaps, lane, LANES, moves + system);
#endif
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
#pragma unroll
        for (int j = 0; j < PANEL; ++j) {
            if (rows[r].place >= 0) {
                AT(first + rows[r].place, first + j) = rows[r].at[j];
            }
        }
    }
}
