// Evaluates a group of points that permutes axes. A work-group takes a box of the result. It loads
// the box in the order of the input's memory, and stores it in the order of the result's.
#define RANK {{rank}}
#define GROUP {{group}}
#define ELEMENTS {{elements}} // in a box
#define SHARE ((ELEMENTS + GROUP - 1) / GROUP)

typedef struct {
    clw_index corner[RANK];
    uint extents[RANK]; // cut off at the array's ends
} box_t;

typedef struct {
    clw_index at[RANK];
    uint place; // in local memory
    bool inside;
} element_t;

CLW_INLINE box_t own_box(long first_length) {
    const clw_index lengths[RANK] = {first_length, {{other_lengths}}};
    const clw_uindex sides[RANK] = { {{sides}} };
    box_t box;
    clw_uindex rest = get_group_id(0);
#pragma unroll
    for (int axis = RANK - 1; axis >= 0; --axis) {
        const clw_uindex boxes = (lengths[axis] + sides[axis] - 1) / sides[axis];
        box.corner[axis] = (axis > 0 ? rest % boxes : rest) * sides[axis];
        box.extents[axis] = min((long)lengths[axis] - box.corner[axis], (long)sides[axis]);
        rest /= boxes;
    }
    return box;
}

// This item's element `j` of those that it loads, or of those that it stores.
CLW_INLINE element_t element_of(const box_t* box, uint j, const bool loading) {
    const uint sides[RANK] = { {{sides}} }, pitches[RANK] = { {{pitches}} };
    const uint load_steps[RANK] = { {{load_steps}} }, store_steps[RANK] = { {{store_steps}} };
    const uint number = j * GROUP + (uint)get_local_id(0) % GROUP;
    element_t element;
    element.place = 0;
    element.inside = number < ELEMENTS;
#pragma unroll
    for (int axis = 0; axis < RANK; ++axis) {
        const uint offset = number / (loading ? load_steps[axis] : store_steps[axis]) % sides[axis];
        element.at[axis] = box->corner[axis] + offset;
        element.place += offset * pitches[axis];
        element.inside &= offset < box->extents[axis];
    }
    return element;
}

CLW_KERNEL void points(CLW_PARAMS, long first_length) {
    local {{type}} tile[{{places}}];
    const box_t box = own_box(first_length);
    {{type}} values[SHARE];
#pragma unroll
    for (int j = 0; j < SHARE; ++j) {
        const element_t element = element_of(&box, j, true);
        values[j] = 0;
        if (element.inside) values[j] = load0({{coordinates}});
    }
#pragma unroll
    for (int j = 0; j < SHARE; ++j) {
        if (j * GROUP + (uint)get_local_id(0) % GROUP < ELEMENTS)
            tile[element_of(&box, j, true).place] = values[j];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int j = 0; j < SHARE; ++j) {
        const element_t element = element_of(&box, j, false);
        if (element.inside) store0({{coordinates}}, tile[element.place]);
    }
}
