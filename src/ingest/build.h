/* build.h: makes a dataset from files, or adds them to one. */
#pragma once

#include "abstracts/updates.h"
#include "formats/in/merge.h"
#include "write/build_options.h"

ORTHANT_MUST_USE ort_status ort_build(const char *location, const ort_build_options *options,
                                      ort_build_progress *summary, ort_error *err);

/* What the commit of a build does about named abstracts. It borrows from the options. */
ort_abstract_updates ort_build_abstract_updates(const ort_build_options *options);

/* Fails unless `mode` lets the dataset, which is open to write, take data of this kind. */
ORTHANT_MUST_USE ort_status ort_build_check_target(const ort_dataset *dataset, ort_build_mode mode, bool is_grid,
                                                   ort_error *err);
