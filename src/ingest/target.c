#include "ingest/target.h"

#include <math.h>

#include "abstracts/definitions/follow.h"
#include "abstracts/definitions/view.h"
#include "base/threads.h"

/* Each lost race is one that another writer has won, so this many appends at once all land. */
enum { MOST_TRIES = 100 };

static void close_dataset(void *dataset) { ort_dataset_close(dataset); }
static void take_back(void *objects) { ort_object_writer_close(objects, false); }

/* The nodes of a cluster read the last steps of a grid by its manifest. */
static void store_view(ort_scope *scope, ort_dataset *view) {
    ort_object_writer *objects = ort_scope_copy(scope, &(ort_object_writer){.store = view->store}, sizeof *objects);
    ort_scope_defer(scope, take_back, objects);
    ort_buffer *provenance = ort_scope_buffer(scope);
    ort_buffer_print(provenance, "{}");
    ort_contents contents = ort_view_contents(view, provenance);
    ORTHANT_DO(scope, ort_manifest_write(&(ort_dataset){0}, objects, &contents, NULL, &view->manifest,
                                         ort_scope_error(scope)));
}

ort_dataset *ort_open_target(ort_scope *scope, const char *location, const ort_build_options *options, bool is_grid,
                             ort_race *race) {
    ort_error *err = ort_scope_error(scope);
    ort_dataset *dataset;
    ORTHANT_DO(scope, ort_dataset_open_to_write(location, &dataset, err));
    ort_scope_defer(scope, close_dataset, dataset);
    ORTHANT_DO(scope, ort_build_check_target(dataset, options->mode, is_grid, err));
    ort_abstract_updates chosen = ort_build_abstract_updates(options),
                         *updates = ort_scope_copy(scope, &chosen, sizeof chosen);
    ort_dataset_use_updates(dataset, updates);
    ORTHANT_DO(scope, ort_abstract_updates_check(dataset, &updates->requests, err));
    if (options->mode != ORTHANT_BUILD_APPEND) {
        updates->columns = ort_scope_zeroed(scope, 1, sizeof *updates->columns);
        return dataset;
    }
    updates->race = race;
    updates->columns = &ort_definitions_load(scope, dataset)->columns;
    if (options->defined) ort_definitions_push(scope, updates->columns, (ort_definition){options->defined});
    if (!updates->columns->count) return dataset;
    ort_dataset *view = ort_before_definitions(scope, dataset, updates->columns);
    updates->viewed = dataset;
    ort_dataset_use_updates(view, updates);
    if (is_grid && options->cluster) store_view(scope, view);
    return view;
}

static ort_status wait_before(int try, ort_error *err) {
    uint64_t random;
    ORTHANT_TRY(ort_random_number(&random, err));
    double longest = fmin(ldexp(0.02, try), 2);
    return ort_sleep_until(ort_seconds() + longest * ldexp((double)random, -64), err);
}

ort_status ort_run_until_won(const ort_build_options *options, ort_race *race,
                             void (*task)(ort_scope *, const void *context), const void *context, ort_error *err) {
    for (int try = 1;; try++) {
        race->is_lost = false;
        ort_status status =
            ort_scope_run(&(ort_scope){options->threads, options->on_message, options->context}, task, context, err);
        if (status != ORTHANT_CONFLICT || !race->is_lost) return status;
        if (try == MOST_TRIES) return ort_wrap(err, status, "the append lost %d races", try);
        ORTHANT_TRY(wait_before(try, err));
    }
}
