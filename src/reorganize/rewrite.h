/* rewrite.h: commits one dataset's values as the next version of another, or of itself, in a given arrangement. */
#pragma once

#include "reorganize/arrangement.h"

/* Returns the size of the packs written. */
uint64_t ort_rewrite(ort_scope *scope, ort_dataset *from, ort_dataset *into, const ort_arrangement *arrangement,
                     const ort_build_options *options);
