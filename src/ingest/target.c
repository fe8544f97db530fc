#include "ingest/target.h"

#include <math.h>

#include "base/threads.h"
#include "definitions/follow.h"
#include "definitions/view.h"

/* Each lost race is one that another writer has won, so this many appends at once all land. */
enum { MOST_TRIES = 100 };

static void close_dataset(void *dataset) { ort_dataset_close(dataset); }
static void take_back(void *objects) { ort_object_writer_close(objects, false); }

/* The nodes of a cluster read the last steps of a grid by its manifest. */
static void store_view(ort_work *work, ort_dataset *view) {
    ort_object_writer *objects = ort_work_copy(work, &(ort_object_writer){.store = view->store}, sizeof *objects);
    ort_work_defer(work, take_back, objects);
    ort_buffer *provenance = ort_work_buffer(work);
    ort_buffer_print(provenance, "{}");
    ort_contents contents = ort_view_contents(view, provenance);
    ORTHANT_DO(work,
               ort_manifest_write(&(ort_dataset){0}, objects, &contents, NULL, &view->manifest, ort_work_error(work)));
}

ort_dataset *ort_open_target(ort_work *work, const char *location, const ort_build_options *options, bool is_grid,
                             ort_race *race) {
    ort_error *err = ort_work_error(work);
    ort_dataset *dataset;
    ORTHANT_DO(work, ort_dataset_open_to_write(location, &dataset, err));
    ort_work_defer(work, close_dataset, dataset);
    ORTHANT_DO(work, ort_build_check_target(dataset, options->mode, is_grid, err));
    ort_upkeep chosen = ort_build_upkeep(options), *upkeep = ort_work_copy(work, &chosen, sizeof chosen);
    dataset->upkeep = upkeep;
    ORTHANT_DO(work, ort_upkeep_check(dataset, &upkeep->requests, err));
    if (options->mode != ORTHANT_BUILD_APPEND) {
        upkeep->columns = ort_work_zeroed(work, 1, sizeof *upkeep->columns);
        return dataset;
    }
    upkeep->race = race;
    upkeep->columns = &ort_definitions_load(work, dataset)->columns;
    if (options->defined) ort_definitions_push(work, upkeep->columns, (ort_definition){options->defined});
    if (!upkeep->columns->count) return dataset;
    ort_dataset *view = ort_before_definitions(work, dataset, upkeep->columns);
    upkeep->viewed = dataset;
    view->upkeep = upkeep;
    if (is_grid && options->cluster) store_view(work, view);
    return view;
}

static ort_status wait_before(int try, ort_error *err) {
    uint64_t random;
    ORTHANT_TRY(ort_random_number(&random, err));
    double longest = fmin(ldexp(0.02, try), 2);
    return ort_sleep_until(ort_seconds() + longest * ldexp((double)random, -64), err);
}

ort_status ort_run_until_won(const ort_build_options *options, ort_race *race,
                             void (*task)(ort_work *, const void *context), const void *context, ort_error *err) {
    for (int try = 1;; try++) {
        race->is_lost = false;
        ort_status status =
            ort_work_run(&(ort_work){options->threads, options->on_message, options->context}, task, context, err);
        if (status != ORTHANT_CONFLICT || !race->is_lost) return status;
        if (try == MOST_TRIES) return ort_wrap(err, status, "the append lost %d races", try);
        ORTHANT_TRY(wait_before(try, err));
    }
}
