// One work-group stays on each compute unit and takes a job, which is a tile or a slice of one, in
// each round. Some groups have no job in the last round. Before round 0, those groups make the
// first `head` steps of the last round's jobs and hand over the sums, so the last round is shorter
// and every sum keeps its order. They are the first groups to start, and never wait for another.
typedef struct {
    clw_index jobs;
    clw_index whole; // jobs before the last round
    clw_index steps; // of a job
    clw_index head;
} schedule_t;

typedef struct {
    clw_index job, first_step, end_step;
} task_t;

#define GROUPS ((clw_index)get_num_groups(0))
#define GROUP ((clw_index)get_group_id(0))

INLINE clw_index idle_groups(schedule_t schedule) {
    return GROUPS - (schedule.jobs - schedule.whole);
}

INLINE clw_index first_round(schedule_t schedule) {
    const clw_index idle = idle_groups(schedule);
    return !SPLIT && schedule.head > 0 && GROUP < idle ? -((GROUPS - 1 - GROUP) / idle) : 0;
}

// After a group's last task, the job is `schedule.jobs` or more.
INLINE task_t task_of(schedule_t schedule, clw_index round) {
    const clw_index idle = idle_groups(schedule);
    task_t task = {round * GROUPS + GROUP, 0, schedule.steps};
    if (!SPLIT && round < 0) {
        task.job = schedule.whole + GROUP + (-round - 1) * idle;
        task.end_step = schedule.head;
    } else if (task.job >= schedule.whole) {
        task.job = GROUP < idle ? schedule.jobs : task.job - idle;
        task.first_step = SPLIT ? 0 : schedule.head;
    }
    return task;
}

// An item hands its sums to the item with its number in another group. `ready` starts as 0.
INLINE void hand_over(const R* sums, global R* handed, global uint* ready) {
#pragma unroll
    for (int e = 0; e < SUMS; ++e) {
        handed[e * 256] = sums[e];
    }
    asm volatile("st.release.gpu.global.u32 [%0], 1;" ::"l"((ulong)ready) : "memory");
}

INLINE void take_over(R* sums, global const R* handed, global uint* ready) {
    uint is_ready;
    do {
        asm volatile("ld.acquire.gpu.global.u32 %0, [%1];"
                     : "=r"(is_ready) : "l"((ulong)ready) : "memory");
    } while (!is_ready);
    join_warp();
#pragma unroll
    for (int e = 0; e < SUMS; ++e) {
        sums[e] = handed[e * 256];
    }
}
