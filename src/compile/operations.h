/* operations.h: the compiler's third layer: what the language does to values, and how it reads a dataset. Nothing here
 * evaluates syntax. The folders grids/ and calibration/ belong to this layer. */
#pragma once

#include "compile/values.h"

/* columns.c: NULL for an unknown name */
ort_val ort_read_column(ort_compiler *c, const char *name);
ort_val ort_read_exact_column(ort_compiler *c, const char *name);
ort_val ort_stored_field(ort_compiler *c, ort_val record, const char *field);
ort_val ort_read_or_default(ort_compiler *c, const char *name, ort_val fallback);

/* records.c */
#define ORTHANT_ORIGIN_FIELD ".collection"
#define ORTHANT_PLACE_FIELD ".place"
enum { ORTHANT_PX, ORTHANT_PY, ORTHANT_PZ, ORTHANT_ENERGY, ORTHANT_VECTOR_PARTS };
extern const char *const ort_vector_parts[ORTHANT_VECTOR_PARTS];
ort_val ort_find_field(ort_compiler *c, ort_val v, const char *field); /* NULL if it has none */
ort_val ort_field(ort_compiler *c, ort_val v, const char *field);

/* hints.c: "did you mean". Consider each candidate name, and then suggest the nearest. */
typedef struct ort_nearest {
    const char *wanted, *names[3];
    size_t distances[3];
} ort_nearest;
void ort_consider(ort_nearest *nearest, const char *name);
const char *ort_suggest(ort_compiler *c, const ort_nearest *nearest, const char *otherwise);
/* These refuse; but in code that no row reaches they return NaN. */
ort_val ort_unknown_name(ort_compiler *c, const char *name);
ort_val ort_unknown_field(ort_compiler *c, ort_val v, const char *field);

/* any.c */
/* Whether some item's truth is `wanted`, stopping at the first as Python does. */
ort_val ort_search(ort_compiler *c, ort_val list, bool wanted);
ort_val ort_either(ort_compiler *c, ort_val first, ort_val second);
ort_val ort_has_truth(ort_compiler *c, ort_val truth, bool wanted);
/* Whether `found`, a truth for each item of `pool`, holds for any. A fault after the first find is no fault. */
ort_val ort_any_in_pool(ort_compiler *c, ort_val found, ort_node *pool, ort_node *list_fault);
ort_val ort_combine(ort_compiler *c, bool searching, ort_val *parts, size_t count); /* by `or`, or else joins lists */

/* operators.c, comparisons.c */
ort_val ort_unary(ort_compiler *c, ort_operator op, ort_val a);
ort_val ort_binary(ort_compiler *c, ort_operator op, ort_val a, ort_val b);
ort_val ort_compare(ort_compiler *c, ort_operator op, ort_val a, ort_val b);
/* The position of `key` among items[0], items[stride], ..., or -1. */
ort_val ort_find_among(ort_compiler *c, ort_val key, ort_val *items, size_t count, size_t stride);

/* dicts.c. The first gives the value of a literal, from its keys and values in turn. It takes `items` over. */
ort_val ort_dict_value(ort_compiler *c, const ort_syntax *literal, ort_val *items);
/* A list of the dict's keys that holds `key` if the dict does. For a constant it has one item. */
ort_val ort_dict_candidates(ort_compiler *c, ort_val dict, ort_val key);
ort_val ort_dict_get(ort_compiler *c, ort_val dict, ort_val key, ort_val fallback); /* `fallback` may be NULL */

/* key_tables.c: binary searches among many constant ints, strings or tuples of those. NULL for other keys, or few. */
ort_val ort_is_in_table(ort_compiler *c, ort_val key, ort_val *items, size_t count);
/* The first of items[0], items[stride], ... that is the key, or -1. */
ort_val ort_position_in_table(ort_compiler *c, ort_val key, ort_val *items, size_t count, size_t stride);

/* Tables of built-in functions; each ends with an empty row. */
extern const ort_builtin ort_calibration_functions[], ort_grid_functions[];

void ort_finish_results(ort_compiler *c);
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
