#include "abstracts/definitions/regions.h"

void ort_regions_lend_inputs(ort_abstract_job *job, ort_kept_script *kept) {
    if (!kept) {
        job->query.carried_files = ort_scope_buffer(job->scope);
        return;
    }
    const ort_runnable *script = ort_kept_open(job->scope, kept, job->dataset, NULL);
    job->query.others = script->options.others;
    job->query.other_count = script->options.other_count;
    job->query.carried_files = script->options.carried_files;
}

ort_kept_script *ort_regions_keep_inputs(ort_abstract_job *job, ort_kept_script *kept) {
    ort_runnable script = {json_string_value(json_object_get(job->options, "classify")), job->query};
    bool reads_others = job->query.other_count;
    if (!script.text || (!reads_others && !job->query.carried_files->size && !job->runner)) return NULL;
    if (kept && reads_others)
        ort_kept_note_others(job->scope, kept, job->dataset, &script,
                             ort_scope_compile(job->scope, job->dataset, &script, ORTHANT_GOAL_SCORE));
    if (!kept) kept = ort_keep_script(job->scope, job->dataset, &script, ORTHANT_GOAL_SCORE);
    return reads_others || job->query.carried_files->size ? kept : NULL;
}

typedef struct comparison {
    const ort_kept_script *kept;
    ort_dataset *grid;
    bool *is_same;
} comparison;

static void compare(ort_scope *scope, const void *context) {
    const comparison *self = context;
    *self->is_same = !ort_kept_changed_other(scope, self->kept, self->grid);
}

ort_status ort_regions_have_same_others(const ort_kept_script *kept, ort_dataset *grid, bool *out, ort_error *err) {
    return ort_scope_run(&(ort_scope){0}, compare, &(comparison){kept, grid, out}, err);
}

typedef struct request {
    ort_dataset *grid;
    const char *abstract;
} request;

static void check(ort_scope *scope, const void *context) {
    const request *asked = context;
    const ort_definition *regions =
        ort_definition_from(&ort_definitions_stored(scope, asked->grid)->regions, 0, asked->abstract);
    const char *other = regions && regions->script ? ort_kept_changed_other(scope, regions->script, asked->grid) : NULL;
    if (other)
        ort_raise(scope, ORTHANT_BAD_DATA,
                  "abstract '%s' of '%s' was made from other data, since its --with %s has changed; make it again with "
                  "--replace",
                  asked->abstract, asked->grid->store->location, other);
}

ort_status ort_regions_check_current(ort_dataset *grid, const char *abstract, ort_error *err) {
    return grid->is_pinned ? ORTHANT_OK : ort_scope_run(&(ort_scope){0}, check, &(request){grid, abstract}, err);
}

static void check_opened(ort_scope *scope, const void *context) {
    const ort_dataset *opened = context;
    ort_dataset *grid = ort_scope_child(scope, opened, &opened->head.manifest);
    const char *name = ort_scope_print(scope, "%.*s", (int)ort_named_name_size(opened->abstract), opened->abstract);
    if (grid->version == opened->version) check(scope, &(request){grid, name});
}

ort_status ort_regions_check_opened(const ort_dataset *opened, ort_error *err) {
    bool may_be_regions = opened->abstract && !opened->is_grid;
    return may_be_regions ? ort_scope_run(&(ort_scope){0}, check_opened, opened, err) : ORTHANT_OK;
}
