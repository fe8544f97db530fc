/* program.h: a compiled query. Its nodes are in an order in which each follows those that it needs. */
#pragma once

#include "base/limits.h"
#include "dataset/column.h"
#include "lang/source.h"
#include "plan/findings.h"
#include "plan/graph.h"
#include "plan/loop.h"
#include "plan/result_kinds.h"

/* A key of `by=`, or a column of `select` or `top`. */
typedef struct ort_named_type {
    const char *name;
    ort_type type;
    unsigned depth;         /* of lists */
    const char *attributes; /* of the variable or column that it is, unchanged, as JSON; else NULL */
    const ort_clock *clock; /* if not NULL, the floats are times, and this has their calendar and first units */
    bool untyped;           /* only empty literals have filled it, so another call may give it any type */
    const char *dimension;  /* of a key that is the coordinate of that dimension of the dataset, unchanged */
    bool is_float32;        /* of a column: its values are stored float32s, or constants that a float32 holds */
} ort_named_type;

typedef struct ort_result_spec {
    const char *name, *at;
    ort_result_kind kind;

    size_t key_count;
    ort_named_type keys[ORTHANT_MAX_KEYS];
    size_t value_count; /* floats: x, y, z */
    bool weighted;
    bool of_ints; /* stats keeps min and max exact */
    ort_axis axes[ORTHANT_MAX_AXES];
    size_t level_count;
    const double *levels;
    size_t kept;        /* by top, whose first field is its key */
    size_t order_count; /* ints that put the entries of select and top in the order of Python's loop */
    size_t field_count;
    ort_named_type *fields;
    const char *attributes; /* of the first value, if that is a variable or column unchanged; else NULL */
    ort_named_type labels[ORTHANT_MAX_AXES]; /* for each value: its name, if it has one, and its attributes */
    const ort_loop_space *space;
    const ort_lattice *lattice; /* if not NULL, a sink has one input for all its keys: the item's row in the batch */
    unsigned along;             /* the loop's dimension in which spells, and the pieces of regions, run */
    size_t min_length;          /* of a spell: a run of steps in which a condition holds */
    const ort_node *domain;     /* of its first call, as compiled; NULL if no row can reach one */
    bool repeats;               /* several calls fill it, and may reach one cell */
} ort_result_spec;

static inline size_t ort_key_inputs(const ort_result_spec *spec) { return spec->lattice ? 1 : spec->key_count; }

typedef struct ort_input {
    ort_node *node, *domain;
} ort_input;

/* A call of a result. Its inputs are, as far as the result has them: the keys, the values, the weight, the
 * value as an int, the order, and for each field its lengths, outermost first, and its items. */
typedef struct ort_sink {
    size_t result;
    ort_node *domain;
    size_t input_count;
    ort_input *inputs;
    size_t checks_before; /* how many of the program's checks the query has made by this call */
} ort_sink;

/* The query fails at the first item whose fault is not 0. */
typedef struct ort_check {
    ort_node *domain, *fault;
} ort_check;

typedef enum ort_site_kind {
    ORTHANT_SITE_PLAIN,  /* `text` is the message */
    ORTHANT_SITE_INDEX,  /* the detail is an index */
    ORTHANT_SITE_KEY,    /* `text` is the message, up to the detail */
    ORTHANT_SITE_COLUMN, /* the detail is an ort_state, and `text` the column */
} ort_site_kind;

typedef struct ort_site {
    ort_site_kind kind;
    const char *at, *text, *hint;
} ort_site;

/* Ownership: it borrows the dataset's columns, and owns the rest. */
typedef struct ort_program {
    ort_arena arena;
    ort_budget budget;     /* of the arena, which holds the bin edges and tables of all the results */
    atomic_size_t sharers; /* owners besides the first; each calls ort_program_free */
    ort_strings strings;
    ort_source source;
    ort_loop_space space;
    ort_node **nodes; /* by slot */
    ort_program_stream *streams;
    ort_result_spec *results;
    ort_sink *sinks;
    ort_check *checks;
    ort_site *sites; /* site n is sites[n - 1] */
    size_t node_count, stream_count, result_count, sink_count, check_count, site_count;
    const ort_column **variables; /* of grids, that it names: its tables may come from some that no stream reads */
    size_t variable_count;
    const char *answering_abstract;  /* the name of the abstract that it reads in place of the grid, or NULL */
    const struct ort_inputs *inputs; /* its datasets, and the files that it was compiled from */
    const char *lossy;        /* the lossy variables that it rests on, as JSON: {"tas": 0.1}. NULL if there are none */
    bool moves_along_growing; /* it reads its own grid at other steps of the dimension that appends extend */
} ort_program;

/* Adds a stream for a node that reads from a grid or has an axis, and gives its number. */
typedef int64_t (*ort_stream_maker)(void *context, ort_node *node);

/* Rewrites what the sinks and checks need into its cheapest form, drops the rest, and fills `nodes`. */
void ort_program_finish(ort_program *program, ort_graph *g, ort_stream_maker make_stream, void *context);

/* With the types of the node and of its operands, it identifies the operation. Fingerprints rely on that. */
const char *ort_operation_name(const ort_node *node);
/* A line for each node, check and sink, each ending in a NUL. */
void ort_program_explain(const ort_program *program, const ort_findings *findings, ort_buffer *lines);

/* Adds an owner. */
static inline ort_program *ort_program_share(ort_program *program) {
    program->sharers++;
    return program;
}
void ort_program_free(ort_program *program); /* NULL is allowed */
