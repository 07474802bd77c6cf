// A work-item copies one element of the result out of the scratch.
CLW_KERNEL void solver_blocks_store(CLW_PARAMS, SYSTEMS, long items) {
    const long item = get_global_id(0);
    if (item >= items) {
        return;
    }
    const long j = item % COLUMNS, i = item / COLUMNS % N, system = item / COLUMNS / N;
#if IS_CHOLESKY
    store0(system, i, j, j < i ? AT(i, j) : from_real(j == i ? sqrt(real_part(AT(i, i))) : 0));
#else
    store0(system, i, j, AT(i, height + j));
#endif
}
