// The filter as a banded matrix. Its pattern repeats after a *period* of PERIOD_OUT outputs, which
// moves on by PERIOD_IN inputs. A period has GROUPS groups of WIDTH neighbouring outputs, and a
// group reads a WINDOW of inputs. So one input meets a vector of taps, from a table
// [GROUPS, WINDOW, WIDTH] that has zeros where the input is no term of an output.
//
// Zero times NaN or infinity is NaN, so an output that is NaN is summed again, directly.
#define PERIOD_OUT {{period_out}}
#define PERIOD_IN {{period_in}}
#define GROUPS {{groups}}
#define WIDTH {{width}}
#define WINDOW {{window}}
typedef {{vector}} vector_t;

// Where a group's window starts, from the first input of its period.
CLW_INLINE int window_start(long offset, int group) {
    return (group * (WIDTH * (uint)DOWN) + (uint)(offset % UP)) / UP;
}

// The first input of a period. It may lie before the signal.
CLW_INLINE clw_index period_start(long offset, clw_index period) {
    return period * PERIOD_IN + (clw_index)(offset / UP) - (PHASE_TAPS - 1);
}
