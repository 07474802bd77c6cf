// Evaluates a group of points that permutes axes. A work-group takes a box of the result. It loads
// the box of each permuted input into local memory, in the order of that input's memory. Then it
// computes and stores the box in the result's order.
#define RANK {{rank}}
#define GROUP {{group}}
// Where the result's rows do not start on sectors of memory, each row of a box is moved back by up
// to SKEW elements so that it does. The box that is loaded is longer by as much.
#define SKEW {{skew}}
#define ELEMENTS(loads) ((loads) ? {{loaded}} : {{stored}}) // in a box
#define SHARE(loads) ((ELEMENTS(loads) + GROUP - 1) / GROUP)

typedef struct {
    clw_index corner[RANK]; // of the box that is loaded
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
        const int skew = axis == RANK - 1 ? SKEW : 0;
        const clw_uindex boxes = (box.lengths[axis] + skew + sides[axis] - 1) / sides[axis];
        box.corner[axis] = (axis > 0 ? rest % boxes : rest) * sides[axis] - skew;
        rest /= boxes;
    }
    return box;
}

// This item's element `j`, in a walk where so many elements pass for one step on each axis.
CLW_INLINE element_t element_of(const box_t* box, uint j, const uint* steps, const bool loads) {
    const uint sides[RANK] = { {{sides}} };
    const uint number = j * GROUP + (uint)get_local_id(0) % GROUP;
    element_t element;
    element.inside = element.in_box = number < ELEMENTS(loads);
    uint row_start = 0;
#pragma unroll
    for (int axis = 0; axis < RANK; ++axis) {
        const int skew = axis == RANK - 1 ? SKEW : 0;
        uint offset = number / steps[axis] % (sides[axis] + (loads ? skew : 0));
        row_start *= box->lengths[axis];
        if (skew > 0 && !loads) offset += skew - row_start % max(skew, 1);
        element.offsets[axis] = offset;
        element.at[axis] = box->corner[axis] + offset;
        element.inside &= (clw_uindex)element.at[axis] < box->lengths[axis];
        row_start += element.at[axis];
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
    {{type}} results[SHARE(false)];
#pragma unroll
    for (int j = 0; j < SHARE(false); ++j) {
        const element_t element = element_of(&box, j, steps, false);
        results[j] = 0;
        if (element.inside) {
            {{statements}}results[j] = {{result}};
        }
    }
#pragma unroll
    for (int j = 0; j < SHARE(false); ++j) {
        const element_t element = element_of(&box, j, steps, false);
        if (element.inside) store0({{coordinates}}, results[j]);
    }
}
