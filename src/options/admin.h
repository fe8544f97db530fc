/* admin.h: the options of garbage collection and of archiving to tape. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct ort_gc_options {
    uint64_t keep;  /* how many of the newest versions to keep; 0 for all */
    uint64_t grace; /* how long a running reader or writer may take, in milliseconds */
    bool dry_run;
    bool is_sole_user_of_archive; /* no copy of the dataset uses its archive, so unused packs on tape may go */
    bool takes_over;              /* the user promises that every other gc of the dataset has ended */
} ort_gc_options;

typedef struct ort_archive_options {
    const char *location; /* the archive's folder or bucket; NULL for the dataset's current one */
    bool dry_run, takes_over;
} ort_archive_options;
