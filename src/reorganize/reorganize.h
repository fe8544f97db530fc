/* reorganize.h: writes a dataset's values again, unchanged, in the layout that is asked for or that suits a workload.
 */
#pragma once

#include "write/build_options.h"

typedef struct ort_reorganized {
    bool is_committed; /* false after --explain, or if the dataset suits its workload already */
    uint64_t bytes_written;
} ort_reorganized;

/* Commits the next version of `into` with the values of `from`, which may be the same. Of the options it heeds those of
 * layout and order, the workload, the memory and the threads; what they do not name stays as it is. */
ORTHANT_MUST_USE ort_status ort_reorganize(ort_dataset *from, ort_dataset *into, const ort_build_options *options,
                                           ort_reorganized *out, ort_error *err);

typedef ort_status (*ort_draft_maker)(const char *location, const ort_build_options *options, void *context,
                                      ort_error *err);

/* Builds `into` for a workload or a sort key. Scripts compile only against a dataset, so `make` first builds one in
 * a temporary folder, in the default layout. */
ORTHANT_MUST_USE ort_status ort_build_for_workload(ort_dataset *into, const ort_build_options *options,
                                                   ort_draft_maker make, void *context, ort_reorganized *out,
                                                   ort_error *err);
