#include "cluster/journal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "base/sized.h"
#include "base/threads.h"
#include "cluster/outcome.h"
#include "formats/in/reading.h"
#include "store/listing.h"

enum { NAME_DIGITS = 12, KEPT_JOBS = 20 };

static const char *const kind_names[] = {"query", "values", "condition", "scores", "map", "build", "abstract", "grid"};

typedef struct ort_place {
    const char *key; /* NULL until the task has committed */
    uint64_t offset, size;
} ort_place;

typedef struct key {
    char text[80];
} key;

static key key_of(const char *job, const char *ending) {
    key made;
    snprintf(made.text, sizeof made.text, "%.*s%s", NAME_DIGITS, job, ending);
    return made;
}

static bool starts_with_a_name(const char *text) { return strspn(text, "0123456789abcdef") == NAME_DIGITS; }

/* `job` may be NULL for any. */
static bool is_of(const char *blob, const char *job, const char *ending) {
    return starts_with_a_name(blob) && (!job || strncmp(blob, job, NAME_DIGITS) == 0) &&
           strlen(blob) >= NAME_DIGITS + strlen(ending) && strcmp(strchr(blob, 0) - strlen(ending), ending) == 0;
}

static ort_status load_record(ort_store *state, const char *name, ort_record *record, ort_error *err) {
    if (starts_with_a_name(name) && !name[NAME_DIGITS])
        ORTHANT_TRY(ort_record_load(state, key_of(name, ".lease").text, record, err));
    if (record->fields) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_NOT_FOUND, "there is no job '%s' at '%s'; 'orthant cluster jobs' lists them", name,
                    state->location);
}

static bool is_in_state(const ort_record *record, const char *state) {
    return strcmp(ort_lease_state(record->fields), state) == 0;
}

static ort_status remove_blobs(ort_store *state, const ort_listing *all, const char *job, const char *ending,
                               ort_error *err) {
    for (const ort_listed *blob = all->items; blob < all->items + all->count; blob++)
        if (is_of(blob->key, job, ending)) ORTHANT_TRY(state->calls->remove(state, blob->key, err));
    return ORTHANT_OK;
}

/* The request goes first: without it, nobody trusts the commits that are left. */
static ort_status remove_work(ort_store *state, const ort_listing *all, const char *job, ort_error *err) {
    ORTHANT_TRY(remove_blobs(state, all, job, ".job", err));
    return remove_blobs(state, all, job, ".commit", err);
}

static ort_status discard(ort_store *state, const char *job, ort_error *err) {
    ort_listing all = {0};
    ort_status status = ort_listing_load(state, &all, err);
    if (status == ORTHANT_OK) status = remove_work(state, &all, job, err);
    ort_listing_free(&all);
    return status;
}

static size_t ended_later(const ort_listing *all, const ort_listed *mark) {
    size_t later = 0;
    for (const ort_listed *blob = all->items; blob < all->items + all->count; blob++)
        later += blob->written > mark->written && is_of(blob->key, NULL, ".end");
    return later;
}

/* Writes a ".end" blob, so that a listing shows when each job ended, and removes all but the latest KEPT_JOBS. */
static ort_status mark_end(ort_store *state, const char *job, ort_error *err) {
    ORTHANT_TRY(state->calls->put(state, key_of(job, ".end").text, &(ort_part){"\n", 1}, 1, err));
    ort_listing all = {0};
    ort_status status = ort_listing_load(state, &all, err);
    for (const ort_listed *mark = all.items; status == ORTHANT_OK && mark < all.items + all.count; mark++) {
        if (!is_of(mark->key, NULL, ".end") || ended_later(&all, mark) < KEPT_JOBS) continue;
        status = remove_work(state, &all, mark->key, err);
        if (status == ORTHANT_OK) status = remove_blobs(state, &all, mark->key, ".lease", err);
        if (status == ORTHANT_OK) status = state->calls->remove(state, mark->key, err);
    }
    ort_listing_free(&all);
    return status;
}

static ort_status take_lease(ort_job *job, ort_error *err) {
    ort_store *state = job->cluster.store;
    ort_lease *lease = &job->lease;
    ORTHANT_TRY(ort_cluster_require(&job->cluster, err));
    key name = key_of(job->scan.job, ".lease");
    if (!(lease->key = ort_arena_text(&job->texts, name.text, strlen(name.text)))) return ort_no_memory(err);
    lease->store = state;
    lease->job = job->scan.job;
    lease->term = ort_count_in(job->cluster.record.fields, "timeout");
    job->turn = ort_count_in(lease->record.fields, "turn") + 1;
    ORTHANT_TRY(ort_lease_take(lease, err));
    return job->turn > 1 ? state->calls->remove(state, key_of(job->scan.job, ".end").text, err) : ORTHANT_OK;
}

static void count_share(ort_job *job) {
    job->scan.share = job->cells ? (double)job->cells_committed / (double)job->cells : 1;
}

static ort_status set_up(ort_job *job, ort_error *err) {
    job->scan.tasks = ort_task_count(&job->tasks);
    job->scan.leaves_total = ort_layout_whole(&job->tasks.layout).leaves;
    job->scan.isa = ort_kernels_best()->isa;
    for (size_t i = 0; i < job->scan.tasks; i++) job->cells += ort_task_box(&job->tasks, i).cells;
    count_share(job);
    return (job->places = calloc(job->scan.tasks + 1, sizeof *job->places)) ? ORTHANT_OK : ort_no_memory(err);
}

static bool take_part(ort_cursor *in, ort_buffer *out) {
    size_t size = ort_cursor_varint(in);
    const uint8_t *bytes = ort_cursor_take(in, size);
    out->size = 0;
    if (bytes) ort_buffer_add(out, bytes, size);
    return !out->failed;
}

static ort_status store_plan(ort_job *job, ort_error *err) {
    ort_buffer bytes = {0};
    ort_buffer_add_byte(&bytes, job->kind);
    ort_buffer_add_sized(&bytes, &job->request);
    ort_buffer_add_sized(&bytes, &job->location);
    ort_buffer_add_sized(&bytes, &job->settled);
    ort_task_list_write(&job->tasks, &bytes);
    ort_status status = ort_sealed_put(job->cluster.store, key_of(job->scan.job, ".job").text, &bytes, err);
    ort_buffer_free(&bytes);
    return status;
}

static ort_status load_plan(ort_job *job, ort_error *err) {
    key name = key_of(job->scan.job, ".job");
    ort_buffer bytes = {0};
    ort_cursor in;
    ort_status status = ort_sealed_load(job->cluster.store, name.text, &bytes, &in, err);
    if (status == ORTHANT_OK) {
        job->kind = ort_cursor_byte(&in);
        bool fits = take_part(&in, &job->request) && take_part(&in, &job->location) && take_part(&in, &job->settled);
        ort_buffer_print(&job->location, "%s", "");
        ort_buffer_free(&job->tasks.items);
        job->tasks = ort_task_list_read(&in);
        if (!fits || job->location.failed || job->tasks.items.failed) status = ort_no_memory(err);
        else if (in.failed || in.left) status = ort_sealed_damaged(job->cluster.store, name.text, err);
    }
    ort_buffer_free(&bytes);
    return status;
}

static ort_status describe(ort_job *job, ort_error *err) {
    ort_record *record = &job->lease.record;
    if (!record->fields) record->fields = json_object();
    json_t *facts = json_pack("{sssosIsI}", "kind", kind_names[job->kind], "dataset",
                              ort_json_text((const char *)job->location.bytes, job->location.size), "tasks",
                              (json_int_t)ort_task_count(&job->tasks), "started", (json_int_t)ort_wall_milliseconds());
    return json_object_update_new(record->fields, facts) == 0 ? ORTHANT_OK : ort_no_memory(err);
}

ort_status ort_job_begin(ort_job *job, ort_error *err) {
    bool is_repeatable = ort_job_is_repeatable(job);
    ort_store *state = job->cluster.store;
    uint64_t number = job->identity;
    if (!is_repeatable && getrandom(&number, sizeof number, 0) != sizeof number)
        return ort_fail(err, ORTHANT_IO, "cannot get a random number");
    snprintf(job->scan.job, sizeof job->scan.job, "%0*" PRIx64, NAME_DIGITS, number >> (64 - 4 * NAME_DIGITS));
    if (is_repeatable)
        ORTHANT_TRY(ort_record_load(state, key_of(job->scan.job, ".lease").text, &job->lease.record, err));
    ORTHANT_TRY(describe(job, err));
    ORTHANT_TRY(take_lease(job, err));
    ort_status status = job->turn > 1 ? load_plan(job, err) : ORTHANT_NOT_FOUND;
    if (status == ORTHANT_NOT_FOUND) {
        if (job->turn > 1) ORTHANT_TRY(discard(state, job->scan.job, err));
        status = store_plan(job, err);
    }
    return status == ORTHANT_OK ? set_up(job, err) : status;
}

ort_status ort_job_load(ort_job *job, const char *name, ort_job_kind kind, bool to_run, ort_error *err) {
    ORTHANT_TRY(load_record(job->cluster.store, name, &job->lease.record, err));
    snprintf(job->scan.job, sizeof job->scan.job, "%s", name);
    if (is_in_state(&job->lease.record, "cancelled"))
        return ort_fail(err, ORTHANT_CONFLICT, "job %s has been cancelled", name);
    const char *found = ort_text_in(job->lease.record.fields, "kind");
    if (strcmp(found, kind_names[kind]) != 0)
        return ort_fail(err, ORTHANT_INVALID, "job %s is %s", name,
                        strcmp(found, kind_names[ORTHANT_JOB_MAP]) == 0
                            ? "a map, which orthant.resume() in Python goes on with"
                            : "part of a command that writes; give that command again");
    ORTHANT_TRY(load_plan(job, err));
    if (to_run && !is_in_state(&job->lease.record, "done")) ORTHANT_TRY(take_lease(job, err));
    return set_up(job, err);
}

bool ort_job_has_committed(const ort_job *job, size_t task) { return job->places[task].key; }

static ort_status take_commit(ort_job *job, const char *name, ort_cursor in, ort_error *err) {
    const uint8_t *start = in.at;
    if (!(name = ort_arena_text(&job->texts, name, strlen(name)))) return ort_no_memory(err);
    while (in.left) {
        uint64_t task = ort_cursor_varint(&in), reruns = ort_cursor_varint(&in), size = ort_cursor_varint(&in);
        ort_cursor results = {ort_cursor_take(&in, size), size};
        if (in.failed || task >= job->scan.tasks) return ort_sealed_damaged(job->cluster.store, name, err);
        if (ort_job_has_committed(job, task)) continue;
        if (!ort_outcome_open(&results, &job->scan)) return ort_sealed_damaged(job->cluster.store, name, err);
        if (job->take) ORTHANT_TRY(job->take(job->context, results, err));
        job->places[task] = (ort_place){name, (uint64_t)(results.at - start), size};
        job->scan.tasks_rerun += reruns;
        job->cells_committed += ort_task_box(&job->tasks, task).cells;
        job->committed++;
    }
    job->lease.committed = job->committed;
    count_share(job);
    return ORTHANT_OK;
}

/* The tasks of a damaged commit have not committed, and run again. */
ort_status ort_job_replay(ort_job *job, ort_error *err) {
    if (job->turn == 1) return ORTHANT_OK;
    ort_listing all = {0};
    ort_buffer room = {0};
    ort_status status = ort_listing_load(job->cluster.store, &all, err);
    for (const ort_listed *blob = all.items; status == ORTHANT_OK && blob < all.items + all.count; blob++) {
        if (!is_of(blob->key, job->scan.job, ".commit")) continue;
        ort_cursor in;
        status = ort_sealed_load(job->cluster.store, blob->key, &room, &in, err);
        if (status == ORTHANT_OK) status = take_commit(job, blob->key, in, err);
        else if (status == ORTHANT_CORRUPT) status = ORTHANT_OK;
        if (status == ORTHANT_OK) status = ort_check_interrupt(err);
    }
    ort_buffer_free(&room);
    ort_listing_free(&all);
    bool lacks_some = job->committed < job->scan.tasks && !job->turn && is_in_state(&job->lease.record, "done");
    if (status != ORTHANT_OK || !lacks_some) return status;
    return ort_fail(err, ORTHANT_CORRUPT, "some results of job %s are damaged or gone; run it anew", job->scan.job);
}

void ort_job_stage(ort_job *job, size_t task, unsigned reruns, const ort_buffer *outcome) {
    ort_buffer_add_varint(&job->staged, task);
    ort_buffer_add_varint(&job->staged, reruns);
    ort_buffer_add_sized(&job->staged, outcome);
}

ort_status ort_job_commit(ort_job *job, ort_error *err) {
    ORTHANT_TRY(ort_lease_check(&job->lease, err));
    size_t size = job->staged.size;
    if (!size) return ort_buffer_status(&job->staged, err);
    key name;
    snprintf(name.text, sizeof name.text, "%s.%" PRIu64 "-%" PRIu64 ".commit", job->scan.job, job->turn,
             ++job->commits);
    ort_status status = ort_sealed_put(job->cluster.store, name.text, &job->staged, err);
    job->staged.size = 0;
    return status == ORTHANT_OK ? take_commit(job, name.text, (ort_cursor){job->staged.bytes, size}, err) : status;
}

ort_status ort_job_fetch(const ort_job *job, size_t task, ort_buffer *room, ort_cursor *results, ort_error *err) {
    const ort_place *place = &job->places[task];
    ort_range range = {place->offset, place->size, ort_buffer_reset(room, place->size)};
    if (!range.into) return ort_no_memory(err);
    ORTHANT_TRY(ort_store_get_ranges(job->cluster.store, place->key, &range, 1, err));
    *results = ort_cursor_over(room);
    return ort_outcome_open(results, NULL) ? ORTHANT_OK : ort_sealed_damaged(job->cluster.store, place->key, err);
}

/* It runs after Ctrl-C too, and tidying never fails a job. */
ort_status ort_job_end(ort_job *job, ort_status status, ort_error *err) {
    if (!job->lease.is_held) return status;
    bool is_done = status == ORTHANT_OK && job->committed == job->scan.tasks;
    ort_error own;
    ort_status released = ort_lease_release(&job->lease,
                                            is_done           ? "done"
                                            : job->has_failed ? "failed"
                                                              : "pending",
                                            status == ORTHANT_OK ? NULL : err->message, &own);
    if (job->lease.is_lost && is_in_state(&job->lease.record, "cancelled"))
        (void)discard(job->cluster.store, job->scan.job, &own);
    else if (released == ORTHANT_OK && (is_done || job->has_failed))
        (void)mark_end(job->cluster.store, job->scan.job, &own);
    return status;
}

void ort_job_discard(ort_job *job) {
    ort_error ignored;
    if (job->lease.is_held && ort_lease_check(&job->lease, &ignored) == ORTHANT_OK)
        (void)discard(job->cluster.store, job->scan.job, &ignored);
    (void)ort_job_end(job, ORTHANT_OK, &ignored);
}

void ort_job_close(ort_job *job) {
    (void)ort_job_end(job, ORTHANT_INTERRUPTED, &(ort_error){"it was given up"});
    ort_buffer *buffers[] = {&job->request, &job->location, &job->settled, &job->tasks.items, &job->staged};
    for (size_t i = 0; i < ORTHANT_COUNT(buffers); i++) ort_buffer_free(buffers[i]);
    ort_record_free(&job->lease.record);
    free(job->places);
    ort_arena_free(&job->texts);
    ort_cluster_close(&job->cluster);
}

/* After Ctrl-C the results stay, for the same command to find. */
bool ort_job_is_map(ort_store *state, const char *name) {
    ort_record record = {0};
    bool is_map = load_record(state, name, &record, &(ort_error){0}) == ORTHANT_OK &&
                  strcmp(ort_text_in(record.fields, "kind"), kind_names[ORTHANT_JOB_MAP]) == 0;
    ort_record_free(&record);
    return is_map;
}

static ort_status list_job(ort_store *state, const char *blob, json_t *jobs, ort_error *err) {
    ort_record record = {0};
    ort_status status = ort_record_load(state, blob, &record, err);
    const json_t *facts = record.fields;
    static const char *const needed[] = {"kind", "dataset", "tasks", "committed", "started"};
    for (size_t i = 0; facts && i < ORTHANT_COUNT(needed); i++)
        if (!json_object_get(facts, needed[i])) facts = NULL, status = ort_sealed_damaged(state, blob, err);
    size_t place = json_array_size(jobs);
    while (place && ort_count_in(json_array_get(jobs, place - 1), "started") > ort_count_in(facts, "started")) place--;
    if (facts &&
        json_array_insert_new(
            jobs, place,
            json_pack("{ss#sssOsOsOsOsOsO?}", "job", blob, NAME_DIGITS, "state", ort_lease_state(facts), "kind",
                      json_object_get(facts, "kind"), "dataset", json_object_get(facts, "dataset"), "tasks",
                      json_object_get(facts, "tasks"), "committed", json_object_get(facts, "committed"), "started",
                      json_object_get(facts, "started"), "message", json_object_get(facts, "message"))) != 0)
        status = ort_no_memory(err);
    ort_record_free(&record);
    return status;
}

ort_status ort_jobs_list(ort_store *state, json_t **out, ort_error *err) {
    json_t *jobs = json_array();
    ort_listing all = {0};
    ort_status status = jobs ? ort_listing_load(state, &all, err) : ort_no_memory(err);
    for (const ort_listed *blob = all.items; status == ORTHANT_OK && blob < all.items + all.count; blob++)
        if (is_of(blob->key, NULL, ".lease")) status = list_job(state, blob->key, jobs, err);
    ort_listing_free(&all);
    if (status == ORTHANT_OK) *out = jobs;
    else json_decref(jobs);
    return status;
}

/* A damaged record is replaced too, so that there is a way to be rid of it. */
static ort_status mark_cancelled(ort_store *state, const char *name, ort_record *record, ort_error *err) {
    ort_status status = load_record(state, name, record, err);
    if (status == ORTHANT_CORRUPT)
        record->fields = json_pack("{sssssisisi}", "kind", "", "dataset", "", "tasks", 0, "committed", 0, "started", 0);
    else ORTHANT_TRY(status);
    if (json_object_set_new(record->fields, "state", json_string("cancelled")) != 0) return ort_no_memory(err);
    return ort_record_swap(state, key_of(name, ".lease").text, record, err);
}

ort_status ort_job_cancel(ort_store *state, const char *name, ort_error *err) {
    ort_record record = {0};
    ort_status status;
    do status = mark_cancelled(state, name, &record, err); /* against a holder's renewals */
    while (status == ORTHANT_CONFLICT);
    ort_record_free(&record);
    ORTHANT_TRY(status);
    ORTHANT_TRY(discard(state, name, err));
    return mark_end(state, name, err);
}
