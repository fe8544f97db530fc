/* What a kind calls while it makes an abstract. */
#include <string.h>

#include "abstracts/kind.h"
#include "dataset/versions.h"

static void add(const ort_abstract_job *job, ort_buffer *list, const void *item, size_t size) {
    ort_buffer_add(list, item, size);
    ORTHANT_DO(job->scope, ort_buffer_status(list, ort_scope_error(job->scope)));
}

const char *ort_job_option(const ort_abstract_job *job, const char *flag) {
    const json_t *value = json_object_get(job->options, flag);
    return json_is_true(value) ? "" : json_string_value(value);
}

static const ort_column *add_source(ort_abstract_job *job, const char *name) {
    const ort_column *column;
    ORTHANT_DO(job->scope, ort_dataset_find(job->dataset, name, &column, ort_scope_error(job->scope)));
    ort_named so_far = {.sources = (ort_named_source *)job->sources->bytes,
                        .source_count = job->sources->size / sizeof(ort_named_source)};
    if (column && !ort_named_has_source(&so_far, name))
        add(job, job->sources, &(ort_named_source){column->name, ort_named_digest(job->dataset, column)},
            sizeof(ort_named_source));
    return column;
}

const ort_column *ort_job_source(ort_abstract_job *job, const char *column) {
    const ort_column *found = add_source(job, column);
    if (!found) ort_raise(job->scope, ORTHANT_INVALID, "the dataset has no column '%s'", column);
    for (unsigned d = 0; d < found->facts.rank; d++)
        add_source(job, job->dataset->dimensions[found->facts.dimensions[d]].name);
    return found;
}

static void close_dataset(void *dataset) { ort_dataset_close(dataset); }

ort_dataset *ort_scope_child(ort_scope *scope, const ort_dataset *dataset, const ort_ref *manifest) {
    ort_dataset *child;
    ORTHANT_DO(scope, ort_version_open(dataset->store, manifest, &child, ort_scope_error(scope)));
    ort_scope_defer(scope, close_dataset, child);
    return child;
}

static ort_dataset *open_stage(const ort_abstract_job *job, ort_stage *stage) {
    ort_dataset *child;
    if (stage->manifest.size) {
        child = ort_scope_child(job->scope, job->dataset, &stage->manifest);
    } else {
        ORTHANT_DO(job->scope, ort_version_open_empty(job->dataset->store, &child, ort_scope_error(job->scope)));
        ort_scope_defer(job->scope, close_dataset, child);
    }
    child->stage = stage;
    return child;
}

ort_dataset *ort_job_child(ort_abstract_job *job, const ort_ref *earlier) {
    ort_stage *stage = ort_scope_zeroed(job->scope, 1, sizeof *stage);
    *stage = (ort_stage){job->objects, earlier ? *earlier : (ort_ref){0}};
    add(job, job->stages, &stage, sizeof(ort_stage *));
    return open_stage(job, stage);
}

ort_dataset *ort_job_reopen(ort_abstract_job *job, const ort_dataset *child) { return open_stage(job, child->stage); }

size_t ort_job_keep_piece(ort_abstract_job *job, const ort_ref *piece) {
    add(job, job->pieces, piece, sizeof *piece);
    return job->pieces->size / sizeof *piece - 1;
}

size_t ort_job_write_piece(ort_abstract_job *job, const ort_buffer *bytes) {
    ort_ref piece = {0};
    if (bytes->size || bytes->failed)
        ORTHANT_DO(job->scope, ort_write_index(job->objects, bytes, &piece, ort_scope_error(job->scope)));
    return ort_job_keep_piece(job, &piece);
}
