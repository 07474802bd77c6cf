/* The description of an operation: enough to validate a pipeline and to print its help. */
#ifndef CLWEAVE_ABI_OPERATION_H
#define CLWEAVE_ABI_OPERATION_H

#include <clweave/abi/types.h>

enum { CLW_PORT_REQUIRED, CLW_PORT_OPTIONAL, CLW_PORT_REPEATED /* the last port: one or more */ };

typedef struct clw_port {
    size_t struct_size;
    const char* name;
    const char* help;
    uint32_t dtypes; /* an input accepts dtype d if bit d is set */
    int32_t presence;
} clw_port;

enum {
    CLW_OPTION_BOOL,
    CLW_OPTION_INTEGER,
    CLW_OPTION_UNSIGNED, /* 0 to 2^64 - 1 */
    CLW_OPTION_REAL,
    CLW_OPTION_NUMBER, /* integer, real or complex, as written */
    CLW_OPTION_TEXT,
    CLW_OPTION_CHOICE,       /* text: one of `words` */
    CLW_OPTION_DTYPE,        /* text: a dtype's name */
    CLW_OPTION_EXPRESSION,   /* text, for clw_host.compile_expression */
    CLW_OPTION_INTEGER_LIST, /* a list, also where the user wrote one number */
    CLW_OPTION_TEXTS,        /* a text or a list of them; also a map, if the default is one */
    CLW_OPTION_NUMBERS       /* a number or bool, or nested lists of them */
};

typedef struct clw_option {
    size_t struct_size;
    const char* name;
    const char* help;
    int32_t type;
    int32_t required;
    const clw_value* fallback; /* the default; if null, an option left out stays out */
    int32_t has_range;         /* for integers, reals and the items of an integer list */
    double minimum, maximum;
    size_t word_count; /* the choices; for a numeric type, words accepted in place of a number */
    const char* const* words;
} clw_option;

enum {
    CLW_OP_PRIVATE = 1,        /* for expansions only */
    CLW_OP_NAMED_INPUTS = 2,   /* `in` may map any names to arrays */
    CLW_OP_UNKNOWN_LENGTH = 4, /* `infer` copes with inputs that have an unknown length */
    CLW_OP_WRITES_PATH = 8, /* it replaces the file in its text option `path`; no other stage may */
    CLW_OP_LATER_BUILT_IN = 16, /* added to clweave after 0.1.0, so a user's operation hides it */
    /* It takes float16 arrays as they are stored, and its kernels see their bits as `ushort`. Any
     * other operation is given the same values in float32. */
    CLW_OP_FLOAT16 = 32
};

/* A service with no table, offered by each plugin added to clweave after 0.1.0. It gives all the
 * plugin's operations CLW_OP_LATER_BUILT_IN, and leaves the plugin's name free for users. */
#define CLW_SERVICE_LATER_BUILT_IN "clweave.later_built_in"

typedef struct clw_outputs {
    size_t struct_size;
    void* host_data;
    clw_status (*add)(struct clw_outputs*, const clw_array*);
} clw_outputs;

typedef struct clw_operation {
    size_t struct_size;
    const char* name;
    const char* help;
    uint32_t flags;
    const void* user;
    size_t input_count;
    const clw_port* const* inputs;
    size_t output_count; /* 0 for a sink, which passes its first input on */
    const clw_port* const* outputs;
    size_t option_count;
    const clw_option* const* options;
    /* Checks the stage and adds each output's type. It has no device and may read a file's header.
     * It runs again once an unknown length is known: no other callback sees one in an input. */
    clw_status (*infer)(const clw_stage*, clw_outputs*);
    /* The extension of that name, or null. An operation runs through the first that applies of
     * expand, source, sink, point and compute. */
    const void* (*extension)(const void* user, const char* name);
} clw_operation;

#endif
