#include "reorganize/reorganize.h"

#include <string.h>

#include "abstracts/updates.h"
#include "base/threads.h"
#include "dataset/deferred.h"
#include "reorganize/report.h"
#include "reorganize/rewrite.h"
#include "reorganize/search.h"
#include "reorganize/sorting.h"
#include "write/output.h"

typedef struct request {
    ort_dataset *from, *into;
    const ort_build_options *options;
    ort_reorganized *out;
    ort_draft_maker make; /* of `from`, if that is NULL */
    void *context;
} request;

static ort_dataset *draft(ort_scope *scope, const request *asked) {
    ort_build_options plain = *asked->options;
    if (plain.mode == ORTHANT_BUILD_APPEND && plain.workload.count)
        ort_raise(scope, ORTHANT_INVALID,
                  "an append keeps the layout; give --workload to 'orthant reorganize' afterwards");
    if (plain.sort_by) ort_check_sort_syntax(scope, plain.sort_by);
    plain.sort_by = NULL;
    plain.mode = ORTHANT_BUILD_NEW;
    plain.workload = (ort_workload){0};
    plain.abstracts = (ort_abstract_requests){0};
    plain.grid = (ort_grid_choices){
        .spread = -1, .overlap = plain.grid.overlap, .ignore_valid_range = plain.grid.ignore_valid_range};
    const char *location = ort_output_scratch(scope, &(ort_output){0})->location;
    ORTHANT_DO(scope, asked->make(location, &plain, asked->context, ort_scope_error(scope)));
    return ort_scope_dataset(scope, location);
}

/* What a workload costs depends on the order, so that comes first. */
static ort_dataset *sorted_draft(ort_scope *scope, ort_dataset *from, const ort_build_options *options) {
    ort_build_options order = {.sort_by = options->sort_by,
                               .grid.spread = -1,
                               .memory = options->memory,
                               .threads = options->threads,
                               .on_message = options->on_message,
                               .context = options->context};
    ort_output *scratch = ort_output_scratch(scope, &(ort_output){0});
    ORTHANT_DO(scope, ort_reorganize(from, scratch->dataset, &order, &(ort_reorganized){0}, ort_scope_error(scope)));
    return ort_scope_dataset(scope, scratch->location);
}

static bool are_alike(const ort_dataset *dataset, const ort_arrangement *a, const ort_arrangement *b) {
    for (size_t i = 0; i < dataset->column_count; i++) {
        const ort_layout *first = &a->layouts[i], *second = &b->layouts[i];
        if (memcmp(first->leaf_shape, second->leaf_shape, sizeof first->leaf_shape) != 0 ||
            first->split_count != second->split_count || memcmp(first->splits, second->splits, first->split_count) != 0)
            return false;
    }
    return json_equal(a->provenance, b->provenance);
}

/* Gives whether there is anything to change. */
static bool suit_workload(ort_scope *scope, ort_dataset *dataset, const ort_device *device,
                          const ort_build_options *options, ort_arrangement *after) {
    ort_cost_model *model = ort_cost_model_make(scope, dataset, device, options);
    ort_arrangement before = ort_arrangement_of(scope, dataset), start = ort_arrangement_asked(scope, dataset, options);
    ort_arrangement_improve(model, options, after);
    /* The search starts from the scheme's own order, so it may end above where the dataset is. */
    ort_cost *each = ort_scope_zeroed(scope, model->query_count, sizeof *each);
    if (ort_workload_cost(model, after, each).seconds >= ort_workload_cost(model, &start, each).seconds) *after = start;
    if (options->workload.report)
        ort_write_forecast(model, &before, after, options->workload.as_json, options->workload.report);
    return !are_alike(dataset, &before, after);
}

typedef struct planning {
    ort_dataset *dataset;
    const ort_device *device;
    const ort_build_options *options;
    ort_arrangement *arrangement;
    bool *changes;
} planning;

static void plan(ort_scope *scope, const void *context) {
    const planning *self = context;
    ort_arrangement found = ort_arrangement_asked(scope, self->dataset, self->options);
    *self->changes = suit_workload(scope, self->dataset, self->device, self->options, &found);
    memcpy(self->arrangement->layouts, found.layouts, self->dataset->column_count * sizeof *found.layouts);
    json_object_clear(self->arrangement->provenance);
    if (json_object_update(self->arrangement->provenance, found.provenance) != 0)
        ORTHANT_DO(scope, ort_no_memory(ort_scope_error(scope)));
}

/* On a thread of its own for the sake of the compiler's stack, and in a work of its own, whose memory is free again
 * before the writing. */
static ort_status plan_aside(void *context, int thread, ort_error *err) {
    (void)thread;
    return ort_scope_run(&(ort_scope){((const planning *)context)->options->threads}, plan, context, err);
}

static void keep_up(ort_scope *scope, ort_dataset *dataset, uint64_t memory, bool keeps_cells) {
    ort_scope_update_abstracts(scope, dataset);
    ort_abstract_updates updates = *dataset->updates;
    updates.memory = memory / 2; /* the writer still holds its slabs */
    updates.keeps_cells = keeps_cells;
    dataset->updates = ort_scope_copy(scope, &updates, sizeof updates);
}

static void reorganize(ort_scope *scope, const void *context) {
    const request *asked = context;
    const ort_build_options *options = asked->options;
    const ort_workload *workload = &options->workload;
    ort_error *err = ort_scope_error(scope);
    const ort_device *device;
    if (workload->only_explains && !workload->count)
        ort_raise(scope, ORTHANT_INVALID, "--explain gives the cost of a --workload, and there is none");
    if (!workload->only_explains || asked->into->source || asked->into->abstract)
        ORTHANT_DO(scope, ort_dataset_check_changeable(asked->into, err));
    ORTHANT_DO(scope, ort_device_find(workload->device, asked->into->store, &device, err));
    ort_dataset *from = asked->from ? asked->from : draft(scope, asked);
    ORTHANT_DO(scope, ort_build_check_options(options, from->is_grid, err));
    if (options->sort_by && workload->count) {
        from = sorted_draft(scope, from, options);
        ort_build_options *rest = ort_scope_copy(scope, options, sizeof *options);
        rest->sort_by = NULL;
        options = rest;
    }
    ort_arrangement arrangement = ort_arrangement_asked(scope, from, options);
    bool changes = true;
    if (workload->count)
        ORTHANT_DO(scope,
                   ort_run_threads(1, plan_aside, &(planning){from, device, options, &arrangement, &changes}, err));
    *asked->out = (ort_reorganized){0};
    if (workload->only_explains || (!changes && from == asked->into)) return;
    if (!asked->into->updates) keep_up(scope, asked->into, options->memory, from == asked->into && from->is_grid);
    *asked->out = (ort_reorganized){true, ort_rewrite(scope, from, asked->into, &arrangement, options)};
}

static ort_status run(const request *asked, ort_error *err) {
    const ort_build_options *options = asked->options;
    return ort_scope_run(&(ort_scope){options->threads, options->on_message, options->context}, reorganize, asked, err);
}

ort_status ort_reorganize(ort_dataset *from, ort_dataset *into, const ort_build_options *options, ort_reorganized *out,
                          ort_error *err) {
    return run(&(request){from, into, options, out}, err);
}

ort_status ort_build_for_workload(ort_dataset *into, const ort_build_options *options, ort_draft_maker make,
                                  void *context, ort_reorganized *out, ort_error *err) {
    return run(&(request){NULL, into, options, out, make, context}, err);
}
