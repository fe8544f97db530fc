/* coarsening.h: makes lower-resolution copies of a grid, in which each coarse cell stands for a block of fine cells. A
 * reduction has one such level, and a pyramid has several.
 *
 * Ownership: everything belongs to the scope in which it was made. */
#pragma once

#include "abstracts/kind.h"
#include "formats/out/assembly.h"

/* How one dimension is cut into coarse steps. */
typedef struct ort_coarse_axis {
    uint64_t length;
    const uint64_t *edges; /* `length + 1` fine indices that bound the steps; NULL if not coarsened */
    const double *periods; /* for calendar periods: each step's start and end, in seconds since 1970 */
} ort_coarse_axis;

static inline uint64_t ort_coarse_edge(const ort_coarse_axis *axis, uint64_t step) {
    return axis->edges ? axis->edges[step] : step;
}

typedef enum ort_coarse_role { ORTHANT_LEFT_OUT, ORTHANT_AVERAGED, ORTHANT_CARRIED } ort_coarse_role;

typedef struct ort_coarsening {
    ort_scope *scope;
    ort_grid *grid;
    const ort_column **columns; /* the stored column of each of the grid's variables */
    uint8_t *uses, *roles;      /* each variable's ort_cf_use and ort_coarse_role */
    ort_coarse_axis **levels;   /* for each level, an axis per dimension; its edges are among the finer level's */
    size_t level_count;
    bool keeps_sums;
    struct ort_totals **gathered; /* each variable's first-level totals, if gathered during a query */
} ort_coarsening;

/* Starts a plan in which the variables chosen by --columns are averaged. The caller then adds the levels, and calls
 * ort_coarsening_settle to decide which variables are averaged, carried along or left out. */
ort_coarsening *ort_coarsening_start(ort_abstract_job *job);
/* Returns the number of the dimension `name`, or raises an error that blames the option `flag`. */
size_t ort_coarsening_dimension(const ort_coarsening *self, const char *flag, const char *name);
/* Returns the number of the variable that holds a dimension's times, or -1 if there is none. */
int ort_coarsening_time(const ort_coarsening *self, size_t dimension);
/* Appends a level in which no dimension is coarsened yet, and returns its axes for the caller to change. */
ort_coarse_axis *ort_coarsening_add_level(ort_coarsening *self);
ort_coarse_axis ort_coarse_axis_by(ort_scope *scope, uint64_t length, uint64_t factor);
void ort_coarsening_settle(ort_coarsening *self, const ort_abstract_job *job);

/* The part of a level that is written at once: the steps [first, end) of the growing dimension. */
typedef struct ort_coarse_band {
    const ort_coarsening *coarsening;
    const ort_coarse_axis *axes;
    uint64_t first, end;
    ort_assembly *assembly;
} ort_coarse_band;

/* The first moves a variable's description onto the band's dimensions. The second adds coordinates and the like. */
ort_grid_variable ort_band_adopt(const ort_coarse_band *band, ort_grid_variable variable);
void ort_band_add_carried(const ort_coarse_band *band);

/* Computes each level, and stores it as a grid inside the job's abstract. */
void ort_coarsening_write(ort_coarsening *self, ort_abstract_job *job);
/* Returns a watcher that totals the cells which a query reads, so that writing need not read them again. */
ort_leaf_watcher ort_coarsening_watch(ort_coarsening *self, size_t memory);
/* On a cluster node: appends to `out` the first level's totals for one box of a variable. */
void ort_coarsening_partial(const ort_coarsening *self, const ort_abstract_job *job, size_t variable,
                            const ort_box *box, ort_buffer *out);
