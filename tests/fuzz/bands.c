/* A grid that is built on a cluster: the orders that a node follows, and the results that it gives for a task. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/sized.h"
#include "ingest/build.h"
#include "samples.h"
#include "write/grid_writer/hosted.h"

/* Orders hold the paths and times of their files, which must be the same in each run. */
#define HERE "/proc/self/cwd/"
#define HERE_RELATIVE "./././././././/"

enum { MOST_TASKS = 8, MOST_CELLS = 1 << 12, MOST_LEVELS = 12 };

static ort_dataset *stored;

/* A cluster in this thread. */
static struct {
    ort_buffer orders, results[MOST_TASKS];
    size_t count;
    const ort_cursor *instead; /* of the results of task `replaced` */
    size_t replaced;
} host;

static ort_status encode(ort_cursor orders, size_t task, ort_buffer *out) {
    ort_python zarr = {0};
    ort_status status = ort_hosted_encode(orders, task, (ort_recipe_means){stored, &zarr, 1}, out, &fuzz_error);
    ort_python_stop(&zarr);
    return status;
}

static const ort_runner bands;

static ort_status submit(const ort_job_spec *spec, ort_submitted_job **out, ort_error *err) {
    (void)err;
    static ort_submitted_job job = {&bands};
    size_t count = spec->cut->extent[0];
    *out = &job;
    if (host.instead) return ORTHANT_OK;
    FUZZ_REQUIRE((host.count = count) <= MOST_TASKS);
    host.orders.size = 0;
    ort_buffer_add(&host.orders, spec->orders.at, spec->orders.left);
    for (size_t task = 0; task < count; task++) {
        host.results[task].size = 0;
        FUZZ_MUST(encode(spec->orders, task, &host.results[task]));
    }
    return ORTHANT_OK;
}

static ort_status fetch(ort_submitted_job *job, size_t task, ort_buffer *room, ort_cursor *results, ort_error *err) {
    (void)job, (void)room, (void)err;
    *results = host.instead && task == host.replaced ? *host.instead : ort_cursor_over(&host.results[task]);
    return ORTHANT_OK;
}

static void close_job(ort_submitted_job *job, bool discards) { (void)job, (void)discards; }
static void ignore_progress(void *context, const ort_build_progress *progress) { (void)context, (void)progress; }
static void ignore_message(void *context, const char *message) { (void)context, (void)message; }

static const ort_runner bands = {submit, .fetch = fetch, close_job};

static ort_status build(const char *folder, ort_build_mode mode, ort_words files, ort_grid_choices grid) {
    grid.overlap = ORTHANT_OVERLAP_FIRST;
    ort_build_options options = {mode,
                                 files,
                                 .cluster = "state",
                                 .runner = &bands,
                                 .grid = grid,
                                 .memory = ORTHANT_LEAST_BUILD_MEMORY,
                                 .threads = 1,
                                 .on_progress = ignore_progress,
                                 .on_message = ignore_message};
    return ort_build(folder, &options, &(ort_build_progress){0}, &fuzz_error);
}

static ort_words early = {(const char *[]){HERE "a.nc"}, 1}, both = {(const char *[]){HERE "a.nc", HERE "b.nc"}, 2};

static ort_status build_lossy(void) {
    fuzz_remove("out");
    return build(
        "out", ORTHANT_BUILD_NEW, both,
        (ort_grid_choices){"time=2,lat=2,lon=2", .error_bounds = {(const char *[]){"tas=0.1"}, 1}, .spread = 9});
}

static void export(const char *path) {
    ort_dataset *dataset = fuzz_open("grid");
    FUZZ_MUST(ort_dataset_subset(dataset, path, fuzz_new_options(), &fuzz_error));
    FUZZ_REQUIRE(utimensat(AT_FDCWD, path, (struct timespec[2]){{1}, {1}}, 0) == 0);
    ort_dataset_close(dataset);
}

static void make_files(void) {
    FUZZ_MUST(fuzz_write_grid("grid", false));
    export("a.nc");
    FUZZ_MUST(fuzz_write_grid("grid", true));
    export("b.nc");
}

/* With relative paths, so that a mutation is unlikely to leave the folder. */
static void seed_orders(void) {
    for (uint8_t *path; (path = memmem(host.orders.bytes, host.orders.size, HERE, strlen(HERE)));)
        memcpy(path, HERE_RELATIVE, sizeof HERE - 1);
    for (unsigned task = 0; task < host.count; task++) fuzz_seed(task, host.orders.bytes, host.orders.size);
}

static void sow_orders(void) {
    make_files();
    FUZZ_MUST(build_lossy());
    seed_orders();
    FUZZ_MUST(build("stored", ORTHANT_BUILD_NEW, early, (ort_grid_choices){"time=3,lat=2,lon=2", .spread = -1}));
    stored = fuzz_open("stored");
    FUZZ_MUST(build("stored", ORTHANT_BUILD_APPEND, both, (ort_grid_choices){.spread = -1}));
    seed_orders();
    /* As for a lossy copy: the plans of the first build, with no recipe. */
    FUZZ_MUST(build("copy", ORTHANT_BUILD_NEW, early, (ort_grid_choices){.spread = -1}));
    ort_cursor rest = ort_cursor_over(&host.orders);
    ort_cursor_sized(&rest);
    memmove(host.orders.bytes + 1, rest.at, rest.left);
    host.orders.bytes[0] = 0;
    host.orders.size = 1 + rest.left;
    seed_orders();
}

/* Sound orders may ask for a slab of any size. */
static bool are_small(ort_cursor orders) {
    ort_cursor_sized(&orders), ort_cursor_u64(&orders), ort_cursor_sized(&orders);
    ort_arena arena = {0};
    bool small = true;
    for (ort_cursor plans = ort_cursor_sized(&orders); plans.left && !plans.failed && small;) {
        ort_cursor plan = ort_cursor_sized(&plans);
        ort_column column = {0};
        if (ort_column_read(&plan, true, &arena, &column) && !plan.failed)
            small = ort_layout_whole(&column.layout).cells <= MOST_CELLS &&
                    ort_layout_levels(&column.layout) <= MOST_LEVELS;
    }
    ort_arena_free(&arena);
    return small;
}

static void run_orders(ort_cursor input) {
    size_t task = ort_cursor_byte(&input) % MOST_TASKS;
    ort_buffer results = {0};
    if (are_small(input)) fuzz_worked(encode(input, task, &results));
    ort_buffer_free(&results);
}

const fuzz_target fuzz_grid_orders = {"grid-orders", sow_orders, run_orders, 1500};

static ort_status build_with(size_t task, ort_cursor results) {
    host.replaced = task;
    host.instead = &results;
    ort_status status = build_lossy();
    host.instead = NULL;
    return status;
}

static void sow_results(void) {
    make_files();
    FUZZ_MUST(build_lossy());
    for (unsigned task = 0; task < host.count; task++) {
        const ort_buffer *results = &host.results[task];
        fuzz_seed(task, results->bytes, results->size);
        FUZZ_MUST(build_with(task, ort_cursor_over(results)));
        /* Results that leave out chunks must not make a dataset with holes. */
        for (size_t size = 0; size < 2; size++)
            FUZZ_REQUIRE(build_with(task, (ort_cursor){results->bytes, size}) == ORTHANT_CORRUPT);
    }
}

static void run_results(ort_cursor input) {
    size_t task = ort_cursor_byte(&input) % host.count;
    if (!fuzz_worked(build_with(task, input))) return;
    ort_dataset *dataset;
    if (!fuzz_worked(ort_dataset_open("out", NULL, &dataset, &fuzz_error))) return;
    fuzz_ask(dataset, fuzz_grid_queries[0], fuzz_new_options());
    ort_dataset_close(dataset);
}

const fuzz_target fuzz_grid_results = {"grid-results", sow_results, run_results, 100};
