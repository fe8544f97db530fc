/* computed.h: the values of a script, as a variable of a grid or for a run of events. All belongs to the scope. */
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
    ort_grid_variable variable; /* on a grid: without a name, and on the dataset's dimensions */
    pthread_mutex_t lock;       /* over the rest, while the script runs */
    ort_strings *strings;
    ort_arena pieces;
    ort_buffer *slots;
    uint64_t first_row, row_count; /* of the events that have been computed */
} ort_computed;

/* A value that comes from lossy cells gets a bound on its error, or is refused. */
ort_computed *ort_computed_open(ort_scope *scope, ort_dataset *dataset, const char *text,
                                const ort_query_options *options, bool as_condition);
/* For a value that will be read only from this step of a grid's growing dimension on. */
ort_computed *ort_computed_open_from(ort_scope *scope, ort_dataset *dataset, const char *text,
                                     const ort_query_options *options, uint64_t first_step);

/* An ort_box_reader, whose context is the ort_computed. A cell that ended early, or in which a condition does not hold,
 * is missing. */
ort_status ort_computed_read(void *context, const ort_box *box, void *out, uint8_t *states, ort_error *err);
/* Gives it the auxiliary coordinates and the projection of the variables of `model` that have its dimensions, as far as
 * `grid`, the dataset's, has them. Those that the script reads come first, and a scalar coordinate must be of all
 * those. */
void ort_computed_locate_like(ort_computed *computed, const ort_grid *grid, const ort_grid *model);
/* Adds it to an assembly. `grid` is the dataset's. */
void ort_computed_add(ort_computed *computed, const char *name, const ort_grid *grid, ort_assembly *assembly);

/* Runs the script over these events, and some that follow, unless it has done so. */
void ort_computed_cover(ort_computed *computed, uint64_t first_row, uint64_t count);
/* These two are for a row that is covered. */
bool ort_computed_has(const ort_computed *computed, uint64_t row);
void ort_computed_put(const ort_computed *computed, uint64_t row, ort_rows_column *column);
