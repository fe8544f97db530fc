/* hosted.h: has the nodes of a cluster read and encode a grid. The writer lists its bands, a node makes the chunks of
 * each, and the writer then takes those where it would have read the cells. docs/reference/format.md has the bytes. */
#pragma once

#include "exec/runner.h"
#include "formats/in/recipe.h"
#include "options/query.h"
#include "write/grid_writer/variable.h"

typedef struct ort_grid_hosting {
    const ort_runner *runner;
    ort_query_options query;  /* the cluster, a name for the job, and who is warned */
    ort_dataset *dataset;     /* that nodes open; may be NULL */
    const ort_recipe *recipe; /* of the grid; if NULL, its variables are the dataset's of the same names */
} ort_grid_hosting;

/* All zeros is one that has not run. */
typedef struct ort_hosted_bands {
    const ort_grid_hosting *hosting;
    ort_submitted_job *job;
    size_t taken;
    bool are_spoilt;
} ort_hosted_bands;

/* Runs the job of a writer whose options have a hosting, and sets the writer to take its results. Plans without a
 * column are passed over. The caller closes `self`, after a failure too. */
ORTHANT_MUST_USE ort_status ort_hosted_run(ort_hosted_bands *self, ort_variable_writer *writer,
                                           const ort_variable_plan *plans, size_t count, ort_error *err);
void ort_hosted_close(ort_hosted_bands *self, bool is_committed);

/* On a node: adds the results of one task to `out`. */
ORTHANT_MUST_USE ort_status ort_hosted_encode(ort_cursor orders, size_t task, ort_recipe_means means, ort_buffer *out,
                                              ort_error *err);
