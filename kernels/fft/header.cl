typedef {{real}} real;
typedef {{real}}2 cplx;
#define PASS_PARAMS CLW_PARAMS, global cplx* between
#define PASS_ARGS CLW_ARGS, between
