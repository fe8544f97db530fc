/* computed.h: presents a script's values as a grid's variable or as a column of events. The scope owns the result. */
#pragma once

#include <pthread.h>

#include "exec/script.h"
#include "formats/out/assembly.h"
#include "formats/out/rows.h"

typedef struct ort_computed {
    ort_scope *scope;
    ort_dataset *dataset;
    ort_script *script;
    ort_script_facts facts;
    bool is_condition;
    ort_grid_variable variable; /* describes the values on the dataset's dimensions; has no name yet */
    pthread_mutex_t lock;       /* guards the members below while the script runs */
    ort_strings *strings;
    ort_arena pieces;
    ort_buffer *slots;
    uint64_t first_row, row_count; /* the range of events that has been computed */
} ort_computed;

/* Compiles a script. If its value depends on lossy cells, it gets a bound on its error, or is refused without one. */
ort_computed *ort_computed_open(ort_scope *scope, ort_dataset *dataset, const char *text,
                                const ort_query_options *options, bool as_condition);
/* Like ort_computed_open, for values that will be read only from `first_step` of the growing dimension on. */
ort_computed *ort_computed_open_from(ort_scope *scope, ort_dataset *dataset, const char *text,
                                     const ort_query_options *options, uint64_t first_step);

/* Computes a box of values: an ort_box_reader whose context is the ort_computed. A cell is missing if the script ended
 * there without a value, or if it is a condition that does not hold there. */
ort_status ort_computed_read(void *context, const ort_box *box, void *out, uint8_t *states, ort_error *err);
/* Copies the `coordinates` and `grid_mapping` attributes from the variables of `model` with the same dimensions,
 * preferring those that the script reads. It keeps only names that `grid` (the dataset's) has, and a scalar coordinate
 * only if all the fields that the script reads have it. */
void ort_computed_locate_like(ort_computed *computed, const ort_grid *grid, const ort_grid *model);
/* Adds the computed values to `assembly` as the variable `name`. `grid` is the dataset's own grid. */
void ort_computed_add(ort_computed *computed, const char *name, const ort_grid *grid, ort_assembly *assembly);

/* Makes sure that these events have been computed. It computes some that follow too, and drops earlier ones. */
void ort_computed_cover(ort_computed *computed, uint64_t first_row, uint64_t count);
/* For a row that ort_computed_cover has computed: test whether it has a value, and append that to `column`. */
bool ort_computed_has(const ort_computed *computed, uint64_t row);
void ort_computed_put(const ort_computed *computed, uint64_t row, ort_rows_column *column);
