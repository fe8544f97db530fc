/* regions.h: the files and other grids that a classifier's script reads, so that its regions can follow them. */
#pragma once

#include "abstracts/definitions/list.h"
#include "abstracts/kind.h"

/* Before an abstract is made: gives the job the files and grids that `kept` names, unless that is NULL. */
void ort_regions_lend_inputs(ort_abstract_job *job, ort_kept_script *kept);
/* After it is made: what is to be kept, or NULL if it has no script, or one that reads only its own dataset. */
ort_kept_script *ort_regions_keep_inputs(ort_abstract_job *job, ort_kept_script *kept);

/* Whether all that it reads of other grids is as it was. */
ORTHANT_MUST_USE ort_status ort_regions_have_same_others(const ort_kept_script *kept, ort_dataset *grid, bool *out,
                                                         ort_error *err);
/* Gives ORTHANT_BAD_DATA if the abstract reads another grid that has changed since it was made, unless `grid` was
 * opened as DATASET@N. */
ORTHANT_MUST_USE ort_status ort_regions_check_current(ort_dataset *grid, const char *abstract, ort_error *err);
/* The same for a dataset that may have been opened as DATASET#NAME. */
ORTHANT_MUST_USE ort_status ort_regions_check_opened(const ort_dataset *opened, ort_error *err);
