/* compiler.h: what the files of the compiler share. Everything lives in the program's arena, and every
 * failure leaves through the graph's trap. */
#pragma once

#include "compile/compile.h"
#include "compile/frame.h"
#include "options/query.h"

typedef const ort_value *ort_val;

/* A condition that could fail, on the way to here. A result that is filled here needs it. */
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
    struct ort_wanted *wanted; /* deferred columns */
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

/* compile.c */
_Noreturn void ort_refuse(ort_compiler *c, const char *hint, const char *format, ...) ORTHANT_PRINTF(3, 4);
const char *ort_print(ort_compiler *c, const char *format, ...) ORTHANT_PRINTF(2, 3);
void ort_warn(ort_compiler *c, const char *message);
/* A copy that is the same for the same bytes, so that equal constants make equal nodes. */
const void *ort_intern_bytes(ort_compiler *c, const void *bytes, size_t size);
/* Makes room for one more item in an array that only this function has allocated. */
void *ort_grow(ort_compiler *c, void *items, size_t count, size_t item_size);
void ort_count_unrolled(ort_compiler *c, uint64_t more);
/* A pair around each step of a recursion that the query's size does not bound. */
void ort_descend(ort_compiler *c);
ort_val ort_ascend(ort_compiler *c, ort_val result);

/* values.c */
ort_val ort_value_make(ort_compiler *c, const ort_value *model);
ort_val *ort_values_make(ort_compiler *c, size_t count);
ort_val ort_scalar_value(ort_compiler *c, ort_node *node, ort_node *fault);
ort_val ort_bool_value(ort_compiler *c, bool value);
ort_val ort_items_value(ort_compiler *c, ort_value_kind kind, ort_val *items, size_t count);
ort_val ort_text_value(ort_compiler *c, const char *text, size_t size);
ort_val ort_none(void);
ort_val ort_item(ort_compiler *c, ort_val whole, size_t i);
const char *ort_describe(ort_compiler *c, ort_val v); /* "a list of records" */
ort_node *ort_convert(ort_compiler *c, ort_node *x, ort_type to);
ort_node *ort_number(ort_compiler *c, ort_val v, ort_type least); /* refuses all else */
ort_node *ort_whole_number(ort_compiler *c, ort_val v);
const char *ort_known_text(ort_compiler *c, ort_val v, const char *what);
ort_node *ort_table_of(ort_compiler *c, ort_val *items, size_t count,
                       ort_type type); /* NULL unless all are constants */
ort_val ort_truth(ort_compiler *c, ort_val v);

/* faults.c */
ort_node *ort_fault(ort_compiler *c, ort_node *failed, const char *text, const char *hint);
ort_node *ort_fault_with(ort_compiler *c, ort_node *failed, ort_node *detail, ort_site site);
ort_node *ort_first_fault(ort_compiler *c, ort_node *a, ort_node *b); /* either may be NULL */
ort_node *ort_fault_where(ort_compiler *c, ort_node *mask, ort_node *fault);
ort_node *ort_fault_in_list(ort_compiler *c, ort_node *fault, ort_node *pool);
ort_val ort_taint(ort_compiler *c, ort_val v, ort_node *fault); /* `fault` comes first */
void ort_require(ort_compiler *c, ort_node *fault, ort_node *domain);
void ort_require_guards(ort_compiler *c); /* those on the way to `here` */

/* moves.c */
ort_val ort_carry(ort_compiler *c, ort_val v, ort_move move);
ort_val ort_choose(ort_compiler *c, ort_val test, ort_val yes, ort_val no);
ort_val ort_pick(ort_compiler *c, ort_val *items, size_t count, ort_node *index);
/* These narrow or widen `here`, and give what it was. */
ort_context ort_enter_branch(ort_compiler *c, ort_val test, bool side, ort_reach reach);
ort_context ort_enter_loop(ort_compiler *c, ort_val dense);
ort_val ort_leave_branch(ort_compiler *c, ort_context before, ort_val result);

/* columns.c: NULL for an unknown name */
ort_val ort_read_column(ort_compiler *c, const char *name);
ort_val ort_read_exact_column(ort_compiler *c, const char *name);
ort_val ort_stored_field(ort_compiler *c, ort_val record, const char *field);
ort_val ort_read_or_default(ort_compiler *c, const char *name, ort_val fallback);

/* records.c */
#define ORTHANT_ORIGIN_FIELD ".collection"
#define ORTHANT_PLACE_FIELD ".place"
ort_val ort_find_field(ort_compiler *c, ort_val v, const char *field); /* NULL if it has none */
ort_val ort_field(ort_compiler *c, ort_val v, const char *field);

/* hints.c */
typedef struct ort_nearest {
    const char *wanted, *names[3];
    size_t distances[3];
} ort_nearest;
void ort_consider(ort_nearest *nearest, const char *name);
const char *ort_suggest(ort_compiler *c, const ort_nearest *nearest, const char *otherwise);
/* These refuse; but in unreached code they give a stand-in. */
ort_val ort_unknown_name(ort_compiler *c, const char *name);
ort_val ort_unknown_field(ort_compiler *c, ort_val v, const char *field);

/* lists.c */
ort_val ort_sequence(ort_compiler *c, ort_val v); /* what a `for` takes; refuses all else */
ort_node *ort_length(ort_compiler *c, ort_val list);
ort_val ort_list_over(ort_compiler *c, ort_node *pool, ort_val element, ort_node *fault);
ort_val ort_spanned(ort_compiler *c, ort_val list); /* as a SPAN */
ort_val ort_dense(ort_compiler *c, ort_val list);   /* as a SPAN whose pool is its items here */
ort_val ort_items_along(ort_compiler *c, ort_val span, ort_node *expansion, ort_reach reach);
ort_node *ort_rank(ort_compiler *c, ort_node *expansion);
ort_val ort_join(ort_compiler *c, ort_val a, ort_val b);
ort_val ort_index(ort_compiler *c, ort_val list, ort_val index);
ort_val ort_slice(ort_compiler *c, ort_val list, ort_val low, ort_val high);

/* comprehensions.c */
ort_val ort_comprehend(ort_compiler *c, const ort_syntax *syntax);
ort_val ort_search_comprehension(ort_compiler *c, const ort_syntax *syntax, bool wanted);
/* Whether some item's truth is `wanted`, stopping at the first as Python does. */
ort_val ort_search(ort_compiler *c, ort_val list, bool wanted);
ort_val ort_either(ort_compiler *c, ort_val first, ort_val second);

/* operators.c, comparisons.c */
ort_val ort_unary(ort_compiler *c, ort_operator op, ort_val a);
ort_val ort_binary(ort_compiler *c, ort_operator op, ort_val a, ort_val b);
ort_val ort_compare(ort_compiler *c, ort_operator op, ort_val a, ort_val b);
/* The position of `key` among items[0], items[stride], ..., or -1. */
ort_val ort_find_among(ort_compiler *c, ort_val key, ort_val *items, size_t count, size_t stride);

/* names.c */
void ort_bind(ort_compiler *c, const char *name, ort_val value);
void ort_assign(ort_compiler *c, const ort_syntax *target, ort_val value);
ort_val ort_read_name(ort_compiler *c, const char *name);
void ort_note_column_read(ort_compiler *c, const char *name);
/* Binds every name that `statement` assigns to a marker of this kind. */
void ort_mark_assigned(ort_compiler *c, const ort_syntax *statement, ort_value_kind kind);
/* The outermost domain in which `expression` has the value that it has here. */
ort_node *ort_invariant_domain(ort_compiler *c, const ort_syntax *expression);

/* expressions.c, texts.c, statements.c */
ort_val ort_evaluate(ort_compiler *c, const ort_syntax *expression);
ort_val ort_test(ort_compiler *c, const ort_syntax *expression); /* its truth */
ort_val ort_format_string(ort_compiler *c, const ort_syntax *syntax);
ort_val ort_dict_get(ort_compiler *c, ort_val dict, ort_val key, ort_val fallback); /* `fallback` may be NULL */
ort_val ort_function_value(ort_compiler *c, const ort_syntax *syntax);
void ort_run_query(ort_compiler *c, const ort_syntax *body);
ort_val ort_run_function(ort_compiler *c, ort_val function, ort_frame *frame);
/* Declares the results that a statement or an expression would fill, were it reached. */
void ort_run_unreached(ort_compiler *c, const ort_syntax *code);

/* calls.c */
ort_val ort_compile_call(ort_compiler *c, const ort_syntax *syntax);
ort_val ort_call_key(ort_compiler *c, ort_val function, ort_val argument);
ort_val ort_take_named(ort_call *call, const char *name); /* NULL if it is not given, or is None */
void ort_point_at(ort_compiler *c, const ort_call *call, size_t argument);
bool ort_is_result_call(const char *name);

typedef struct ort_builtin {
    const char *name;
    ort_val (*compile)(ort_compiler *c, ort_call *call);
    size_t least, most; /* arguments without names */
    int variant;
    const char *usage;
} ort_builtin;

/* Each ends with an empty row. */
extern const ort_builtin ort_number_functions[], ort_list_functions[], ort_reducing_functions[],
    ort_physics_functions[], ort_calibration_functions[], ort_grid_functions[], ort_result_functions[];

/* physics.c, results.c */
ort_val ort_vector_field(ort_compiler *c, ort_val vector, const char *field);
void ort_finish_results(ort_compiler *c);
void ort_fill_value(ort_compiler *c, const ort_syntax *expression);

/* calibration/ */
void ort_close_calibration_files(ort_compiler *c);

/* grids/ */
ort_val ort_cell_of(ort_compiler *c, ort_dataset *dataset, const char *name);
ort_val ort_cell_field(ort_compiler *c, ort_val cell, const char *name); /* NULL if there is none */
/* at, nearest, interp or shift, on a cell or the row; NULL for another method. */
ort_val ort_move_cell(ort_compiler *c, ort_val cell, const char *method, const ort_call *call);
ort_val ort_time_field(ort_compiler *c, ort_val time, const char *field);
ort_val ort_compare_times(ort_compiler *c, ort_map_op test, ort_val a, ort_val b); /* one may be a period */
size_t ort_spell_dimension(ort_compiler *c, const char *name);                     /* NULL: time */
void ort_choose_loop(ort_compiler *c);
void ort_plan_grid_results(ort_compiler *c);
void ort_plan_reduced(ort_compiler *c); /* for a finished program */
int64_t ort_make_stream(void *compiler, ort_node *node);
