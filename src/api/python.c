/* What the Python package needs beyond orthant.h. The library exports these for it alone. */
#include <inttypes.h>
#include <string.h>

#include "dataset/deferred.h"
#include "dataset/inputs.h"
#include "options/table.h"
#include "result/result.h"

#pragma GCC visibility push(default)

/* Writes texts that each end in a NUL: the kind, the version, what tells that from the same version of another dataset,
 * and the files that the dataset stands for, if it does. */
void ort_private_dataset_identify(const ort_dataset *dataset, FILE *file) {
    const ort_column_source *source = dataset->source;
    fprintf(file, "%s%c%" PRIu64 "%c", dataset->is_grid ? "grid" : "events", 0, dataset->version, 0);
    if (source) fprintf(file, "%s%c", source->fingerprint, 0);
    else fprintf(file, "%" PRIx64 "-%" PRIx64 "%c", dataset->time, (uint64_t)dataset->manifest.checksum, 0);
    for (size_t i = 0; source && i < source->path_count; i++) fprintf(file, "%s%c", source->paths[i], 0);
}

/* Fails if writing to `out` would touch what the query of these results has read. */
ort_status ort_private_results_check_output(const ort_results *results, const char *out, ort_error *err) {
    return ort_inputs_check(results->program->inputs, out, err);
}

/* "set" and "with" are for the queries of a workload, so they do not count. */
size_t ort_private_is_build_option(const char *name) {
    return ort_option_for(ORTHANT_FOR_BUILD | ORTHANT_FOR_BUILD_CALL | ORTHANT_FOR_KINDS, name) &&
           strcmp(name, "set") != 0 && strcmp(name, "with") != 0;
}

size_t ort_private_is_abstract_option(const char *name) { return ort_option_for(ORTHANT_FOR_KINDS, name) != NULL; }

#pragma GCC visibility pop
