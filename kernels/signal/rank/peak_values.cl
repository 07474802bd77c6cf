typedef {{value}} value_t;
typedef {{wide}} wide_t; // SciPy compares heights in double precision

// What `distance` has made of a sample so far.
enum { NONE, OPEN, KEPT };
