/* drop.h: commits a version of a dataset without some of its columns. */
#pragma once

#include "abstracts/updates.h"

ORTHANT_MUST_USE ort_status ort_drop(const char *location, const char *const *names, size_t count,
                                     const ort_abstract_updates *updates, uint64_t *version, ort_error *err);
