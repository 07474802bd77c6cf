// Evaluates a group of points that permutes axes. A work-group takes a box of the result. It loads
// the box of each permuted input into local memory, in the order of that input's memory. Then it
// computes and stores the box in the result's order.
#define RANK {{rank}}
#define GROUP {{group}}
#define ELEMENTS {{elements}} // in a box
#define SHARE ((ELEMENTS + GROUP - 1) / GROUP)

typedef struct {
    clw_index corner[RANK];
    clw_index lengths[RANK]; // of the array
} box_t;

typedef struct {
    uint offsets[RANK]; // from the corner
    clw_index at[RANK];
    bool in_box, inside;
} element_t;

CLW_INLINE box_t own_box(CLW_PARAMS, long first_length) {
    const clw_uindex sides[RANK] = { {{sides}} };
    box_t box = { {0}, {first_length{{other_lengths}} } };
    clw_uindex rest = get_group_id(0);
#pragma unroll
    for (int axis = RANK - 1; axis >= 0; --axis) {
        const clw_uindex boxes = (box.lengths[axis] + sides[axis] - 1) / sides[axis];
        box.corner[axis] = (axis > 0 ? rest % boxes : rest) * sides[axis];
        rest /= boxes;
    }
    return box;
}

// This item's element `j`, in a walk where so many elements pass for one step on each axis.
CLW_INLINE element_t element_of(const box_t* box, uint j, const uint* steps) {
    const uint sides[RANK] = { {{sides}} };
    const uint number = j * GROUP + (uint)get_local_id(0) % GROUP;
    element_t element;
    element.inside = element.in_box = number < ELEMENTS;
#pragma unroll
    for (int axis = 0; axis < RANK; ++axis) {
        element.offsets[axis] = number / steps[axis] % sides[axis];
        element.at[axis] = box->corner[axis] + element.offsets[axis];
        element.inside &= (clw_uindex)element.at[axis] < box->lengths[axis];
    }
    return element;
}

// The element's place in local memory.
CLW_INLINE uint place_of(const element_t* element, const uint* pitches) {
    uint place = 0;
#pragma unroll
    for (int axis = 0; axis < RANK; ++axis) place += element->offsets[axis] * pitches[axis];
    return place;
}

CLW_KERNEL void points(CLW_PARAMS, long first_length) {
    const box_t box = own_box(CLW_ARGS, first_length);
{{staging}}
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint steps[RANK] = { {{steps}} };
    {{type}} results[SHARE];
#pragma unroll
    for (int j = 0; j < SHARE; ++j) {
        const element_t element = element_of(&box, j, steps);
        results[j] = 0;
        if (element.inside) {
            {{statements}}results[j] = {{result}};
        }
    }
#pragma unroll
    for (int j = 0; j < SHARE; ++j) {
        const element_t element = element_of(&box, j, steps);
        if (element.inside) store0({{coordinates}}, results[j]);
    }
}
