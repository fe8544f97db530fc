/* coarsening.h: grids whose cells each stand for a block of a dataset's. Reduced resolution is one such level, and a
 * pyramid several.
 *
 * Ownership: all belongs to the work that it was made in. */
#pragma once

#include "abstracts/kind.h"
#include "formats/out/assembly.h"

/* How one dimension is cut into coarse steps. */
typedef struct ort_coarse_axis {
    uint64_t length;
    const uint64_t *edges; /* the fine step at which each starts, and the end; NULL if the dimension stays as it is */
    const double *periods; /* of a calendar's: the moments at which each starts and ends */
} ort_coarse_axis;

static inline uint64_t ort_coarse_edge(const ort_coarse_axis *axis, uint64_t step) {
    return axis->edges ? axis->edges[step] : step;
}

typedef enum ort_coarse_role { ORTHANT_LEFT_OUT, ORTHANT_AVERAGED, ORTHANT_CARRIED } ort_coarse_role;

typedef struct ort_coarsening {
    ort_scope *scope;
    ort_grid *grid;
    const ort_column **columns; /* beside the grid's variables, as are the next two */
    uint8_t *uses, *roles;      /* ort_cf_use and ort_coarse_role */
    ort_coarse_axis **levels;   /* each has an axis for every dimension, with edges among those of the level before */
    size_t level_count;
    bool keeps_sums;
    struct ort_totals **gathered; /* by a scan: for each variable, those of the first level; or NULL */
} ort_coarsening;

/* plan.c. The first marks the variables that --columns chooses as averaged. The caller then gives the levels, and
 * the last settles every role by them. */
ort_coarsening *ort_coarsening_start(ort_abstract_job *job);
/* A dimension by the name that the user gave to `flag`. */
size_t ort_coarsening_dimension(const ort_coarsening *self, const char *flag, const char *name);
/* The variable that gives a dimension's times, or -1. */
int ort_coarsening_time(const ort_coarsening *self, size_t dimension);
/* A new last level, at which every dimension is as it was. */
ort_coarse_axis *ort_coarsening_add_level(ort_coarsening *self);
ort_coarse_axis ort_coarse_axis_by(ort_scope *scope, uint64_t length, uint64_t factor);
void ort_coarsening_settle(ort_coarsening *self, const ort_abstract_job *job);

/* The part of a level that is written at once: some steps of the growing dimension. */
typedef struct ort_coarse_band {
    const ort_coarsening *coarsening;
    const ort_coarse_axis *axes;
    uint64_t first, end;
    ort_assembly *assembly;
} ort_coarse_band;

/* carried.c. A variable's description on the band's dimensions; and the coordinates and the like, added whole. */
ort_grid_variable ort_band_adopt(const ort_coarse_band *band, ort_grid_variable variable);
void ort_band_add_carried(const ort_coarse_band *band);

/* write.c: makes a child for each level. */
void ort_coarsening_write(ort_coarsening *self, ort_abstract_job *job);
/* Takes the cells that a scan reads, so that writing need not read them again. */
ort_leaf_watcher ort_coarsening_watch(ort_coarsening *self, size_t memory);
/* The totals of the first level, from one box of a variable. */
void ort_coarsening_partial(const ort_coarsening *self, const ort_abstract_job *job, size_t variable,
                            const ort_box *box, ort_buffer *out);
