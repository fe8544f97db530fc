/* Fails the allocations of each operation in turn, singly and from there on. The operation must give its usual answer
 * or ORTHANT_NO_MEMORY, and after a failure every dataset is as it was. The sanitizer finds the leaks.
 *
 * It tries a seeded share, or all with ORTHANT_FULL_TESTS=1. An argument chooses operations by a glob. */
#include <ctype.h>
#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#include "admin/copy.h"
#include "admin/gc.h"
#include "admin/log.h"
#include "admin/verify.h"
#include "base/json.h"
#include "derive/drop.h"
#include "failing_memory.h"
#include "formats/netcdf/library.h"
#include "orthant_arrow.h"
#include "server/server.h"
#include "support.h"

enum { TRIALS_IN_A_SHARE = 32, PATIENCE_SECONDS = 120, ROWS = 40, STEPS = 6, LATS = 3, LONS = 4 };

/* ---- Inputs */

static void release_schema(struct ArrowSchema *schema) { schema->release = NULL; }
static void release_array(struct ArrowArray *array) { array->release = NULL; }

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    (void)stream;
    static struct ArrowSchema item = {"g"}, *items[] = {&item}, run = {"i", "run"}, x = {"g", "x"}, tag = {"u", "tag"},
                              pt = {"+l", "Jet_pt", .n_children = 1, .children = items},
                              eta = {"+l", "Jet_eta", .n_children = 1, .children = items},
                              *columns[] = {&run, &x, &tag, &pt, &eta};
    *out = (struct ArrowSchema){"+s", .n_children = 5, .children = columns, .release = release_schema};
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    static int32_t runs[ROWS], ends[ROWS + 1];
    static double values[ROWS];
    static char letters[ROWS];
    for (int i = 0; i < ROWS; i++) {
        runs[i] = i / 7, values[i] = i * 37 % 41, letters[i] = (char)('a' + i % 4);
        ends[i + 1] = ends[i] + i % 3;
    }
    static const void *run_parts[] = {NULL, runs}, *parts[] = {NULL, values}, *list_parts[] = {NULL, ends},
                      *tag_parts[] = {NULL, ends, letters};
    static struct ArrowArray run = {ROWS, 0, 0, 2, 0, run_parts}, x = {ROWS, 0, 0, 2, 0, parts}, *items[] = {&x},
                             tag = {ROWS, 0, 0, 3, 0, tag_parts}, list = {ROWS, 0, 0, 2, 1, list_parts, items},
                             *columns[] = {&run, &x, &tag, &list, &list};
    *out =
        (struct ArrowArray){ROWS, 0, 0, 1, 5, parts, columns, .release = stream->private_data ? NULL : release_array};
    stream->private_data = stream;
    return 0;
}

/* The same events, from a part in which Jet_eta has no values and so no type. */
static int get_untyped_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    static struct ArrowSchema eta = {"n", "Jet_eta"}, *columns[5];
    get_schema(stream, out);
    out->children = memcpy(columns, out->children, sizeof columns);
    columns[4] = &eta;
    return 0;
}

static int get_untyped_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    static struct ArrowArray eta = {ROWS, ROWS}, *columns[5];
    get_next(stream, out);
    out->children = memcpy(columns, out->children, sizeof columns);
    columns[4] = &eta;
    return 0;
}

static void write_netcdf(const char *path, int first_step) {
    static const char *const names[] = {"time", "lat", "lon"};
    static const char *const units[] = {"days since 2000-01-01", "degrees_north", "degrees_east"};
    const size_t lengths[] = {STEPS, LATS, LONS}, origin[3] = {0};
    const ort_netcdf *library;
    int file, dimensions[3], variable;
    double values[STEPS * LATS * LONS];
    assert_ok(ort_netcdf_load(&library, &test_error));
    assert_false(ort_netcdf_create(library, path, NC_NETCDF4, &file));
    for (int d = 0; d < 3; d++) {
        for (int i = 0; i < (int)lengths[d]; i++) values[i] = d ? 30 * d * i : 15 * (first_step + i);
        assert_false(library->nc_def_dim(file, names[d], d ? lengths[d] : NC_UNLIMITED, &dimensions[d]) ||
                     library->nc_def_var(file, names[d], NC_DOUBLE, 1, &dimensions[d], &variable) ||
                     library->nc_put_att_text(file, variable, "units", strlen(units[d]), units[d]) ||
                     library->nc_put_vara(file, variable, origin, &lengths[d], values));
    }
    for (int i = 0; i < (int)ORTHANT_COUNT(values); i++) values[i] = i % 17 ? (i + first_step) * 7 % 23 : -9;
    assert_false(library->nc_def_var(file, "t", NC_DOUBLE, 3, dimensions, &variable) ||
                 library->nc_def_var_deflate(file, variable, 1, 1, 1) ||
                 library->nc_put_att(file, variable, "missing_value", NC_DOUBLE, 1, &(double){-9}) ||
                 library->nc_put_att(file, variable, "scale_factor", NC_DOUBLE, 1, &(double){0.5}) ||
                 library->nc_put_att_text(file, NC_GLOBAL, "title", strlen("tiny"), "tiny") ||
                 library->nc_put_vara(file, variable, origin, lengths, values) || library->nc_close(file));
}

static void write_text(const char *path, const char *text) {
    FILE *file = fopen(path, "we");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

/* ---- Operations. Each works on a copy of its original, as WORK/data, and may write beside that. */

#define WORK "work"
#define DATA WORK "/data"

typedef struct call {
    ort_dataset *dataset;
    const char *text;
    ort_options *options;
    FILE *answer;
    ort_results *results;
    ort_error *err;
} call;

typedef struct operation {
    const char *name, *original;
    ort_status (*run)(call *);
    const char *text;
    const char *options[5]; /* NAME or NAME=VALUE */
} operation;

static ort_status write_events(call *c) {
    return ort_dataset_write_events(c->text, &(struct ArrowArrayStream){get_schema, get_next}, c->options, c->err);
}

static ort_status write_untyped(call *c) {
    struct ArrowArrayStream stream = {get_untyped_schema, get_untyped_next};
    return ort_dataset_write_events(c->text, &stream, c->options, c->err);
}

static ort_status build(call *c) { return ort_dataset_build(DATA, &c->text, 1, c->options, c->err); }

static ort_status describe(call *c) {
    ort_dataset *dataset;
    ORTHANT_TRY(ort_dataset_open(c->text, c->options, &dataset, c->err));
    ort_status status = ort_dataset_describe(dataset, c->answer, c->err);
    ort_dataset_close(dataset);
    return status;
}

static ort_status query(call *c) {
    ORTHANT_TRY(ort_dataset_query(c->dataset, c->text, c->options, &c->results, c->err));
    for (size_t i = 0; i < ort_results_count(c->results); i++) {
        struct ArrowSchema schema;
        struct ArrowArray array;
        ORTHANT_TRY(ort_results_get(c->results, i, &schema, &array, c->err));
        schema.release(&schema);
        array.release(&array);
    }
    return ORTHANT_OK;
}

static char served_events[128];

static ort_status query_over_http(call *c) {
    ORTHANT_TRY(ort_dataset_open(served_events, c->options, &c->dataset, c->err));
    return query(c);
}

static ort_status save(call *c) {
    ORTHANT_TRY(ort_dataset_query(c->dataset, c->text, c->options, &c->results, c->err));
    return ort_results_write(c->results, WORK "/out", c->options, c->err);
}

static ort_status read_events(call *c) {
    struct ArrowArrayStream stream;
    struct ArrowArray batch;
    ORTHANT_TRY(ort_dataset_read_events(c->dataset, c->options, &stream, c->err));
    int failure;
    for (; !(failure = stream.get_next(&stream, &batch)) && batch.release; batch.release(&batch))
        fprintf(c->answer, "%" PRId64 " rows\n", batch.length);
    stream.release(&stream);
    return !failure ? ORTHANT_OK : ort_fail(c->err, failure == ENOMEM ? ORTHANT_NO_MEMORY : ORTHANT_IO, "the stream");
}

static ort_status find(call *c) { return ort_dataset_find_regions(c->dataset, NULL, c->options, &c->results, c->err); }
static ort_status define(call *c) { return ort_dataset_define(c->dataset, "new", c->text, c->options, c->err); }
static ort_status redefine(call *c) { return ort_dataset_define(c->dataset, c->text, c->text, c->options, c->err); }
static ort_status subset(call *c) { return ort_dataset_subset(c->dataset, c->text, c->options, c->err); }
static ort_status composite(call *c) { return ort_dataset_composite(WORK "/out", "t", c->text, c->options, c->err); }
static ort_status abstract(call *c) { return ort_dataset_abstract(c->dataset, c->text, c->options, c->err); }
static ort_status reorganize(call *c) { return ort_dataset_reorganize(c->dataset, c->options, NULL, c->err); }
static ort_status drop(call *c) {
    return ort_drop(DATA, &c->text, 1, &(ort_abstract_updates){2}, &(uint64_t){0}, c->err);
}
static ort_status list_versions(call *c) { return ort_log_write(c->dataset, true, c->answer, c->err); }
static ort_status copy(call *c) { return ort_copy(DATA, c->text, &(ort_copy_outcome){0}, c->err); }
static ort_status collect(call *c) { return ort_gc(DATA, &(ort_gc_options){1}, &(ort_gc_outcome){0}, c->err); }
static ort_status verify(call *c) { return ort_verify(DATA, false, c->answer, c->err); }

static const char summaries[] = "count('n'); total('t', x, weight=run); mean('m', Jet.pt, by=tag)\n"
                                "if x > 9: stats('s', x, by=(run, tag)); fit('f', x, run)\n"
                                "hist('h', x, (4, 0, 40), run, [0, 2, 9], weight=x)";
static const char listings[] = "quantiles('q', x, [0.5], by=tag); top('k', 3, x, tag=tag)\n"
                               "select('s', tag=tag, pt=sorted(Jet.pt, reverse=True))\n"
                               "for a, b in combinations(Jet, 2): hist('h', a.pt + b.eta, (4, 0, 80), by=run)";
static const char calibrated[] = "if certified('mask.json', run, int(x)):\n"
                                 "    total('t', correction('factors.json', 'f', tag, x))";
static const char mask[] = "{\"1\": [[1, 20]], \"4\": [[0, 5], [9, 40]]}";
static const char factors[] =
    "{\"schema_version\": 2, \"corrections\": [{\"name\": \"f\", \"version\": 1, \"output\": {\"name\": \"w\", "
    "\"type\": \"real\"}, \"inputs\": [{\"name\": \"tag\", \"type\": \"string\"}, {\"name\": \"x\", \"type\": \"real\"}],"
    " \"data\": {\"nodetype\": \"category\", \"input\": \"tag\", \"content\": [{\"key\": \"a\", \"value\": 2.0}], "
    "\"default\": {\"nodetype\": \"binning\", \"input\": \"x\", \"edges\": [0, 10, 50], \"flow\": \"clamp\", "
    "\"content\": [1.5, {\"nodetype\": \"formula\", \"parser\": \"TFormula\", \"expression\": \"1+x/4\", "
    "\"variables\": [\"x\"]}]}}}]}";

static const operation operations[] = {
    {"write events", NULL, write_events, DATA, {"leaf-size=16"}},
    {"write sorted events", NULL, write_events, DATA, {"leaf-size=16", "sort-by=(tag, x)"}},
    {"append events", "events", write_events, DATA, {"append"}},
    {"append to an untyped column", "untyped", write_events, DATA, {"append"}},
    {"append to patches", "patched", write_events, DATA, {"append"}},
    {"read patches", "patched", query, summaries},
    {"gc of patches", "patched", collect},
    {"build a grid", NULL, build, "first.nc", {"leaf-shape=time=4,lat=2,lon=4"}},
    {"build a lossy grid", NULL, build, "first.nc", {"error-bound=t=0.5", "transform=wavelet"}},
    {"append to a grid", "grid", build, "third.nc", {"append"}},
    {"append to defined columns", "defined-events", write_events, DATA, {"append"}},
    {"append to defined variables", "defined-grid", build, "second.nc", {"append"}},
    {"describe definitions", "defined-grid", describe, DATA},
    {"describe events", "events", describe, DATA},
    {"describe a grid", "grid", describe, DATA},
    {"summarise events", "events", query, summaries},
    {"list events", "events", query, listings, {"memory=1M"}},
    {"query over HTTP", NULL, query_over_http, "if x > 9: total('t', Jet.pt)"},
    {"calibrate events", "events", query, calibrated},
    {"query by an index", "events", query, "if run == 3 and tag != 'a': select('s', x=x)"},
    {"remember a condition", "events", query, "if sin(x) > 2: count('n')", {"remember"}},
    {"estimate", "grid", query, "mean('m', t); hist('h', t, (4, 0, 12))", {"tolerance=0"}},
    {"query an abstract", "grid", query, "mean('m', t, by=(time.month, lat))"},
    {"summarise a grid", "grid", query,
     "mean('m', t, by=(time.day, lon), weight=cos(radians(lat))); stats('s', t - row.shift(time=-1).t)\n"
     "if near(lat, 31): total('j', t - other.interp(lon=lon + 1).t); quantiles('q', t, [0.5])"},
    {"list cells", "grid", query, "if t > 5: regions('r', t); spells('p'); select('s', t=t); top('k', 2, t)"},
    {"find regions", "grid", find, NULL, {"at=time=2000-01..2000-03"}},
    {"read events", "events", read_events, NULL, {"where=x > 5"}},
    {"save results", "grid", save, "mean('t', t, by=(time.month, lat)); hist('h', t, (2, 0, 12))"},
    {"define a column", "events", define, "[j.pt * x for j in Jet]"},
    {"define a variable", "grid", define, "t * lat"},
    {"subset events", "events", subset, WORK "/out", {"where=x > 5", "columns=Jet,tag"}},
    {"subset events to CSV", "events", subset, WORK "/out.csv", {"columns=x,tag"}},
    {"subset a grid", "grid", subset, WORK "/out", {"where=t > 5 and lat > 0"}},
    {"subset a grid to NetCDF", "grid", subset, WORK "/out.nc"},
    {"composite", "grid", composite, "other.t + 1"},
    {"index", "events", abstract, "more", {"index=x"}},
    {"reduce", "grid", abstract, "more", {"reduce=lon=2"}},
    {"pyramid", "grid", abstract, "more", {"pyramid", "levels=1"}},
    {"lossy copy", "grid", abstract, "more", {"error-bound=t=0.5"}},
    {"classify", "grid", abstract, "more", {"classify=t / 10"}},
    {"reorganize events", "events", reorganize, NULL, {"workload=if x > 30: total('t', run)"}},
    {"reorganize a grid", "grid", reorganize, NULL, {"workload=if lat == 0: mean('m', t, by=time)"}},
    {"drop", "events", drop, "x"},
    {"log", "events", list_versions},
    {"copy", "events", copy, WORK "/out"},
    {"copy to SQLite", "grid", copy, "sqlite:" WORK "/all.db/out"},
    {"gc", "events", collect},
    {"verify", "grid", verify},
};

/* ---- Trials */

static ort_options *options_of(const operation *self, ort_dataset *dataset) {
    ort_options *options = ort_options_new();
    assert_ok(ort_options_set(options, "threads", "2", &test_error));
    if (dataset && self->text && strstr(self->text, "other."))
        assert_ok(ort_options_with(options, "other", dataset, &test_error));
    for (const char *const *option = self->options; *option; option++) {
        char name[32];
        const char *value = strchr(*option, '=');
        snprintf(name, sizeof name, "%.*s", (int)strcspn(*option, "="), *option);
        assert_ok(ort_options_set(options, name, value ? value + 1 : NULL, &test_error));
    }
    return options;
}

/* Without the scan, which has times; and rounded, since sums depend on which thread took which leaf. */
static void write_results(ort_results *results, FILE *out) {
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    ort_results_write_json(results, file);
    fclose(file);
    for (char *at = text, *end = strstr(text, "\"scan\""); at < end;)
        if (isdigit((uint8_t)*at)) fprintf(out, "%.9f", strtod(at, &at));
        else fputc(*at++, out);
    free(text);
    ort_results_free(results);
}

/* What a user could learn of the datasets, with every checksum checked. */
static void write_datasets(FILE *out) {
    static const char *const places[] = {DATA, WORK "/out", WORK "/out.nc", "sqlite:" WORK "/all.db/out"};
    for (size_t i = 0; i < ORTHANT_COUNT(places); i++) {
        ort_dataset *dataset;
        ort_results *results;
        if (ort_dataset_open(places[i], NULL, &dataset, &test_error) != ORTHANT_OK) continue;
        if (!dataset->source) {
            FILE *nowhere = fopen("/dev/null", "we");
            assert_ok(ort_verify(places[i], false, nowhere, &test_error));
            fclose(nowhere);
        }
        assert_ok(ort_dataset_describe(dataset, out, &test_error));
        const char *values = dataset->is_grid ? "select('s', t=t)" : "select('s', tag=tag, pt=Jet.pt)";
        assert_ok(ort_dataset_query(dataset, values, NULL, &results, &test_error));
        write_results(results, out);
        ort_dataset_close(dataset);
    }
    FILE *table = fopen(WORK "/out.csv", "re");
    if (!table) return;
    for (int letter; (letter = getc(table)) != EOF;) putc(letter, out);
    fclose(table);
}

static uint64_t files_digest;

static int digest_file(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)place;
    if (kind != FTW_F || facts->st_size == 0) return 0;
    files_digest += XXH3_64bits_withSeed(path, strlen(path), facts->st_ino + (uint64_t)facts->st_ctim.tv_nsec);
    return 0;
}

static uint64_t digest_of_work(void) {
    files_digest = 0;
    assert_false(nftw(WORK, digest_file, 8, FTW_PHYS));
    return files_digest;
}

static void start_afresh(const operation *self) {
    remove_folder(&(void *){strdup(WORK)});
    assert_false(mkdir(WORK, 0777));
    if (self->original) assert_ok(ort_copy(self->original, DATA, &(ort_copy_outcome){0}, &test_error));
}

typedef struct outcome {
    ort_status status;
    ort_error err;
    uint64_t allocations;
    char *text; /* the answer of a success, and the datasets if any file has changed */
} outcome;

static outcome attempt(const operation *self, uint64_t failing, bool lasting) {
    outcome out = {0};
    size_t size;
    call c = {NULL, self->text, .answer = open_memstream(&out.text, &size), .err = &out.err};
    uint64_t before = digest_of_work();
    remove_folder(&(void *){strdup("cache")});
    if (self->original) assert_ok(ort_dataset_open(DATA, NULL, &c.dataset, &test_error));
    c.options = options_of(self, c.dataset);
    alarm(PATIENCE_SECONDS);
    fail_allocation(failing, lasting);
    out.status = self->run(&c);
    out.allocations = stop_failing();
    if (c.results) write_results(c.results, c.answer);
    if (out.status != ORTHANT_OK) rewind(c.answer);
    ort_options_free(c.options);
    ort_dataset_close(c.dataset);
    if (digest_of_work() != before) {
        write_datasets(c.answer);
        start_afresh(self);
    }
    fputc(0, c.answer);
    fclose(c.answer);
    return out;
}

static const char *fault_of(const outcome *now, const char *usual, const char *untouched) {
    if (now->status == ORTHANT_OK) return strcmp(now->text, usual) == 0 ? NULL : "it gave another answer";
    if (now->status != ORTHANT_NO_MEMORY) return now->err.message;
    return !*now->text || strcmp(now->text, untouched) == 0 ? NULL : "it failed, and changed the data";
}

static void survives(void **state) {
    const operation *self = *state;
    char *untouched;
    size_t size, refusals = 0, faults = 0;
    start_afresh(self);
    FILE *file = open_memstream(&untouched, &size);
    write_datasets(file);
    fclose(file);
    outcome usual = attempt(self, UINT64_MAX, false);
    if (usual.status != ORTHANT_OK) fail_msg("%s", usual.err.message);
    bool all = getenv("ORTHANT_FULL_TESTS");
    size_t descriptors = count_files("/proc/self/fd");
    for (uint64_t trial = 0; trial < (all ? 2 * usual.allocations : TRIALS_IN_A_SHARE); trial++) {
        uint64_t number = all || trial < 2 ? trial / 2 : random_below(usual.allocations);
        outcome now = attempt(self, number, trial % 2);
        const char *fault = fault_of(&now, usual.text, untouched);
        if (fault) print_error("allocation %" PRIu64 "%s: %s\n", number, trial % 2 ? " and on" : "", fault);
        faults += fault != NULL;
        refusals += now.status == ORTHANT_NO_MEMORY;
        free(now.text);
    }
    free(untouched);
    free(usual.text);
    assert_int_equal(faults, 0);
    assert_int_not_equal(refusals, 0);
    assert_int_equal(count_files("/proc/self/fd"), descriptors);
}

static void json_that_outgrows_the_reserve_is_not_called_invalid(void **state) {
    (void)state;
    ort_buffer text = {0};
    for (int i = 0; i < 50000; i++) ort_buffer_print(&text, "%c%d.12345678901234567", i ? ',' : '[', i);
    ort_buffer_print(&text, "]");
    bool ran_out;
    fail_allocation(0, true);
    json_t *large = ort_json_parse((const char *)text.bytes, text.size, 0, NULL, &ran_out), *small = json_string("x");
    stop_failing();
    assert_true(!large && ran_out && small);
    json_decref(small);
    ort_buffer_free(&text);
}

static void *folder;
static pid_t server;
static int announcements[2];

static void announce(const char *url) { dprintf(announcements[1], "%s/events", url); }
static void complain(const char *message) { print_error("%s\n", message); }

/* In a process of its own, whose allocations do not fail. */
static bool start_server(void) {
    if (pipe(announcements) || setenv("no_proxy", "*", 1) || (server = fork()) < 0) return false;
    if (!server) {
        ort_server_options options = {"127.0.0.1", .timeout_seconds = PATIENCE_SECONDS, 1, announce, complain};
        _exit(prctl(PR_SET_PDEATHSIG, SIGKILL) || ort_serve(".", &options, &test_error));
    }
    close(announcements[1]);
    return read(announcements[0], served_events, sizeof served_events - 1) > 0;
}

static int make_originals(void **state) {
    (void)state;
    static const operation steps[] = {
        {"events", NULL, write_events, DATA, {"leaf-size=16"}},
        {NULL, DATA, write_events, DATA, {"append"}},
        {NULL, DATA, abstract, "tags", {"index=run,tag"}},
        {"untyped", NULL, write_untyped, DATA, {"leaf-size=16"}},
        {"grid", NULL, build, "first.nc", {"leaf-shape=time=4,lat=2,lon=4"}},
        {NULL, DATA, build, "second.nc", {"append"}},
        {NULL, DATA, abstract, "monthly", {"reduce=time=month"}},
        {NULL, DATA, abstract, "warm", {"classify=t > 8"}},
        {"defined-events", NULL, write_events, DATA, {"leaf-size=16"}},
        {NULL, DATA, define, "correction('factors.json', 'f', tag, x)"},
        {NULL, DATA, redefine, "x", {"replace"}},
        {"defined-grid", NULL, build, "first.nc", {"leaf-shape=time=4,lat=2,lon=4", "error-bound=t=0.5"}},
        {NULL, DATA, define, "exp(t / 9) - row.shift(time=1).t"},
        {NULL, DATA, redefine, "t", {"replace"}},
    };
    if (make_folder(&folder) || chdir(folder) || mkdir(WORK, 0777) || setenv("ORTHANT_CACHE", "cache", 1)) return -1;
    write_text("mask.json", mask);
    write_text("factors.json", factors);
    write_netcdf("first.nc", 0);
    write_netcdf("second.nc", STEPS);
    write_netcdf("third.nc", 2 * STEPS);
    const char *name = NULL;
    for (const operation *step = steps, *end = steps + ORTHANT_COUNT(steps); step < end; step++) {
        call c = {NULL, step->text, options_of(step, NULL), .err = &test_error};
        if (step->name) name = step->name;
        else assert_ok(ort_dataset_open(DATA, NULL, &c.dataset, &test_error));
        assert_ok(step->run(&c));
        ort_dataset_close(c.dataset);
        ort_options_free(c.options);
        if (step + 1 == end || step[1].name) assert_false(rename(DATA, name));
    }
    call appending = {NULL, "patched", options_of(&(operation){.options = {"append"}}, NULL), .err = &test_error};
    for (int i = 0; i < 12; i++) assert_ok(write_events(&appending)); /* the first ten are stored whole */
    ort_options_free(appending.options);
    return start_server() ? 0 : -1;
}

static int remove_originals(void **state) {
    (void)state;
    if (server > 0 && kill(server, SIGKILL) == 0) waitpid(server, NULL, 0);
    return remove_folder(&folder);
}

int main(int argc, char **argv) {
    struct CMUnitTest tests[1 + ORTHANT_COUNT(operations)] = {
        cmocka_unit_test(json_that_outgrows_the_reserve_is_not_called_invalid)};
    for (size_t i = 0; i < ORTHANT_COUNT(operations); i++)
        tests[1 + i] = (struct CMUnitTest){operations[i].name, survives, .initial_state = (void *)&operations[i]};
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, make_originals, remove_originals);
}
