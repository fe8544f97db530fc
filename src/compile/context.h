/* context.h: the state of one compilation, and the first of the compiler's four layers: context, values, operations and
 * evaluation. Each uses only those before it.
 *
 * Everything lives in the program's arena, and every failure leaves through the graph's trap. */
#pragma once

#include "compile/compile.h"
#include "compile/frame.h"

typedef const ort_value *ort_val;

/* An enclosing condition that could fail. A result that is filled under it must check its fault. */
typedef struct ort_guard {
    ort_node *fault, *domain;
    const struct ort_guard *outer;
} ort_guard;

typedef struct ort_loop {
    int64_t serial;
    ort_node *pool, *home;
    const struct ort_loop *outer;
} ort_loop;

/* Which items the code that is being compiled runs for. */
typedef struct ort_context {
    ort_node *domain;
    const ort_guard *guards;
    const ort_loop *loops;
} ort_context;

typedef struct ort_memo {
    const char *name;
    ort_val value;
    struct ort_memo *next;
} ort_memo;

typedef struct ort_compiler {
    ort_graph graph;
    ort_program *program;
    ort_dataset *dataset;
    const ort_query_options *options;
    ort_goal goal;
    const ort_syntax *script_value; /* the last statement of a value script */
    ort_context here;
    ort_frame *frame;
    struct ort_flow *flow;
    struct ort_fill *fills, **fills_end;
    struct ort_declared *declared; /* beside program->results */
    ort_hashset sites, results, checks, warnings;
    struct ort_coordinate *coordinates;
    const ort_column *largest_mentioned;
    uint16_t *axes; /* the dimensions that the query mentions */
    size_t axis_count;
    ort_memo *groups;
    struct ort_wanted *wanted; /* columns of files that must be stored before the query can run */
    struct ort_calibration_file *calibration_files;
    int64_t serial;
    size_t unrolled, bins;
    unsigned recursion;
    bool unreached; /* in code that no row gets to, which only declares its results */
} ort_compiler;

/* A call's arguments. Named ones are taken as they are used, and any left over are refused. */
typedef struct ort_call {
    const ort_syntax *syntax;
    const char *name;
    size_t count, named_count;
    ort_val *args, *named;
    const char **names;
    int variant; /* from the table of functions */
} ort_call;

#define MAP(c, op, ...) ORTHANT_APPLY(&(c)->graph, (c)->here.domain, op, __VA_ARGS__)
#define INT(c, value) ort_int(&(c)->graph, value)
#define FLOAT(c, value) ort_float(&(c)->graph, value)

typedef struct ort_builtin {
    const char *name;
    ort_val (*compile)(ort_compiler *c, ort_call *call);
    size_t least, most; /* arguments without names */
    int variant;
    const char *usage;
} ort_builtin;

/* Fails with a message that points at `graph.at`, the part of the query that is being compiled. */
_Noreturn void ort_refuse(ort_compiler *c, const char *hint, const char *format, ...) ORTHANT_PRINTF(3, 4);
const char *ort_print(ort_compiler *c, const char *format, ...) ORTHANT_PRINTF(2, 3);
void ort_warn(ort_compiler *c, const char *message);
/* Makes room for one more item in an array that only this function has allocated. */
void *ort_grow(ort_compiler *c, void *items, size_t count, size_t item_size);
void ort_count_unrolled(ort_compiler *c, uint64_t more);
/* Call these around each step of a recursion that the query's size does not bound, to keep within the stack. */
void ort_descend(ort_compiler *c);
ort_val ort_ascend(ort_compiler *c, ort_val result);
const ort_binding *ort_lookup(ort_compiler *c, const ort_frame *frame, const char *name); /* in outer frames too */
const ort_column *ort_column_at(ort_compiler *c, ort_dataset *dataset, size_t position);
const ort_column *ort_column_by_name(ort_compiler *c, ort_dataset *dataset, const char *name); /* or NULL */
ort_val ort_take_named(ort_call *call, const char *name);                  /* NULL if it is not given, or is None */
void ort_point_at(ort_compiler *c, const ort_call *call, size_t argument); /* for the next error */
