/* File formats: a plugin that offers this service teaches `read` and `write` a type of file.
 * Those two see to globs, `rate` and `centre`, and replacing an output in one step. */
#ifndef CLWEAVE_ABI_FORMAT_H
#define CLWEAVE_ABI_FORMAT_H

#include <clweave/abi/io.h>

#define CLW_SERVICE_FORMAT "clweave.format/1"

/* A recursive pthread_mutex_t. libhdf5 is not always built for threads, so where this service is
 * offered, hold it around each call that may reach that library. */
#define CLW_SERVICE_HDF5_LOCK "clweave.hdf5_lock/1"

typedef struct clw_file {
    size_t struct_size;
    const clw_stage* stage; /* the options, and a writer's inputs; valid until the state closes */
    const char* name;       /* for messages */
    const char* path;       /* to open; "-" is standard input */
    int32_t is_stream;      /* a pipe or a device, which `probe` must neither open nor read */
    int32_t keep_integers;  /* the caller can apply clw_contents.full_scale */
    /* An older caller's struct ends here. */
    int32_t is_live;    /* for a writer: see CLW_FORMAT_LIVE */
    int32_t descriptor; /* where a live writer writes; it stays the caller's */
} clw_file;

/* What a file holds. The caller sets the defaults, and the format changes what it knows. */
typedef struct clw_contents {
    size_t struct_size;
    clw_array* type; /* with the file's own rate, if any; a stream's first length is unknown */
    int32_t access;  /* default CLW_ACCESS_ANY */
    /* The axis that a rate belongs to. Default -1: the last, or a lone row's or column's long one.
     */
    int32_t sample_axis;
    /* Default 0. Where the file has `keep_integers`, a format may give integers of at most 16 bits
     * in place of floating values. The device then computes (x - zero) / full_scale. */
    double full_scale;
    double zero;
    /* Each element is two such integers, a complex value's parts, with the real in the low half. */
    int32_t is_paired;
    /* Room for CLW_MAX_RANK entries, by default 0, 1, 2, ...: the axes, as in clw_order. An older
     * caller's struct ends before this field. */
    int32_t* order;
    /* Default 0, and then a change of the file's size or time fails the run. Set it where the
     * format lets another program append while the part that was described stays as it is. */
    int32_t may_grow;
} clw_contents;

enum {
    CLW_FORMAT_STREAMS = 1, /* reads pipes too */
    /* Any table without this flag wins its name and extensions. Built-in formats that are newer
     * than the first release have it, so that they never displace a user's. */
    CLW_FORMAT_YIELDS = 2,
    /* An array is a set of files, one with each of the extensions. `write` opens a writer for each,
     * gives all of them every region, and commits them in the order of the list. */
    CLW_FORMAT_FILE_SET = 4,
    /* Also writes as a live sink does (abi/stream.h), where the file has `is_live`. There is then
     * no `path`, only `descriptor`, and with `is_stream` nothing can be written twice. */
    CLW_FORMAT_LIVE = 8,
    /* Writes float16 inputs, and gives float16 where `read` has `dtype: float16`. For any other
     * format, `write` turns float16 into float32, and `read` refuses that option. */
    CLW_FORMAT_FLOAT16 = 16,
    /* A written file is what `open_writer` leaves, and then the one input's elements, packed in
     * row-major order. `write` may have others add those, and give the writer no region. */
    CLW_FORMAT_PACKED = 32
};

/* Calls on one state never overlap, and its close always comes last. A format that only reads, or
 * only writes, leaves the other callbacks null. */
typedef struct clw_format {
    size_t struct_size;
    const char* name; /* the value of the `format` option */
    /* Lists of words with spaces between. Extensions are in lower case, without the dot. An option
     * that is not listed is refused, except `path`, `format`, and `read`'s `rate`, `centre` and
     * `sample_axis`. */
    const char* extensions;
    const char* read_options;
    const char* write_options;
    uint32_t flags;

    /* Describes the file, and refuses one that is cut off. It may be called many times. */
    clw_status (*probe)(const clw_file*, clw_contents*);
    /* Describes the file too, as it may have changed since `probe`. It should be cheap: with
     * CLW_ACCESS_ANY, several states may be open on one file, each in use on its own thread. */
    clw_status (*open_reader)(const clw_file*, clw_contents*, void** state);
    /* As in clw_source. */
    clw_status (*read_region)(void* state, const clw_region*, void* data, int64_t* rows);
    void (*close_reader)(void* state);

    /* Refuses inputs that the format cannot hold. A length may be unknown, and `path` is null. */
    clw_status (*check_writer)(const clw_file*);
    /* `path` is an empty regular file. Write into it; never rename, replace or remove it. */
    clw_status (*open_writer)(const clw_file*, void** state, int32_t* access);
    /* As in clw_sink. */
    clw_status (*write_region)(void* state, const clw_region* const*, const void* const* data);
    /* Leaves the file complete. Not called when the run fails. */
    clw_status (*finish_writer)(void* state);
    void (*close_writer)(void* state);

    /* As in clw_source. Without it, a pipe's reader waits for all the rows of each region. */
    clw_status (*read_arrived)(void* state, const clw_region*, void* data, clw_arrival*);
} clw_format;

#endif
