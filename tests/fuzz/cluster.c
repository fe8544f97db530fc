/* What a cluster stores and sends: the results of tasks, the journal of a job, and its request. */
#include <stdlib.h>
#include <string.h>

#include "cluster/journal.h"
#include "cluster/outcome.h"
#include "exec/prepared.h"
#include "samples.h"

enum { QUERIES = 4, SEAL_BYTES = 8 };

static ort_dataset *datasets[2];

static void make_datasets(void) {
    FUZZ_MUST(fuzz_write_events("events", false));
    FUZZ_MUST(fuzz_write_grid("grid", false));
    datasets[0] = fuzz_open("events");
    datasets[1] = fuzz_open("grid");
    fuzz_write_calibration();
}

static ort_results *compiled(unsigned choice) {
    const char *text = (choice % 2 ? fuzz_grid_queries : fuzz_event_queries)[choice / 2 % QUERIES];
    ort_results *results = calloc(1, sizeof *results);
    FUZZ_REQUIRE(results);
    results->budget.left = ort_results_memory(&(ort_query_options){0});
    FUZZ_MUST(ort_compile(datasets[choice % 2], text, ORTHANT_GOAL_RESULTS, &(ort_query_options){0}, &results->program,
                          &fuzz_error));
    return results;
}

static void run_task(unsigned choice, ort_buffer *out) {
    ort_results *results = compiled(choice);
    ort_pass pass = {datasets[choice % 2], ort_program_share(results->program)};
    FUZZ_MUST(
        ort_execute(&pass, &(ort_task){&(ort_query_options){.threads = 1}, .unfinished = out}, results, &fuzz_error));
    ort_pass_free(&pass);
    ort_results_free(results);
}

static void finish(ort_merger *merger, ort_results *results, bool is_sound) {
    ort_results *preview;
    if (is_sound && fuzz_worked(ort_merger_preview(merger, &preview, &fuzz_error))) fuzz_show(preview);
    is_sound = is_sound && fuzz_worked(ort_merger_finish(merger, &fuzz_error));
    ort_merger_free(merger);
    if (is_sound) fuzz_show(results);
    else ort_results_free(results);
}

static void sow_results(void) {
    make_datasets();
    for (unsigned choice = 0; choice < 2 * QUERIES; choice++) {
        ort_buffer bytes = {0};
        run_task(choice, &bytes);
        fuzz_seed(choice, bytes.bytes, bytes.size);
        fuzz_end_part(&bytes);
        run_task(choice, &bytes);
        fuzz_seed(choice, bytes.bytes, bytes.size);
        ort_buffer_free(&bytes);
    }
}

static void run_results(ort_cursor input) {
    ort_results *results = compiled(ort_cursor_byte(&input));
    results->scan.isa = "";
    ort_merger merger = {0};
    FUZZ_MUST(ort_merger_open(&merger, results, &fuzz_error));
    bool is_sound = true;
    while (input.left && is_sound) is_sound = fuzz_worked(ort_merger_add(&merger, fuzz_next_part(&input), &fuzz_error));
    finish(&merger, results, is_sound);
}

const fuzz_target fuzz_results = {"results", sow_results, run_results, 1000};

#define JOB "0123456789ab"

static const char *const journal_blobs[] = {JOB ".lease", JOB ".job", JOB ".1-1.commit"};

static void sow_journal(void) {
    make_datasets();
    ort_job job = {.kind = ORTHANT_JOB_QUERY};
    ort_buffer outcome = {0}, seed = {0};
    FUZZ_MUST(ort_cluster_open("state", &job.cluster, &fuzz_error));
    job.cluster.record.fields = json_pack("{si}", "timeout", 60000);
    job.tasks = ort_task_list_for(&datasets[0]->layout, false, 1);
    FUZZ_MUST(ort_plan_every_task(&job.tasks, &fuzz_error));
    ort_buffer_print(&job.location, "events");
    run_task(0, &job.settled);
    FUZZ_MUST(ort_job_begin(&job, &fuzz_error));
    run_task(0, &outcome);
    ort_outcome_finish(&outcome, &(ort_scan){0});
    for (size_t task = 0; task < ort_task_count(&job.tasks); task++) ort_job_stage(&job, task, 0, &outcome);
    FUZZ_MUST(ort_job_commit(&job, &fuzz_error));
    FUZZ_MUST(ort_job_end(&job, ORTHANT_OK, &fuzz_error));
    for (size_t i = 0; i < ORTHANT_COUNT(journal_blobs); i++) {
        ort_cursor blob;
        char key[64];
        snprintf(key, sizeof key, "%s%s", job.scan.job, journal_blobs[i] + strlen(JOB));
        FUZZ_MUST(ort_sealed_load(job.cluster.store, key, &outcome, &blob, &fuzz_error));
        ort_buffer_add(&seed, blob.at, blob.left);
        fuzz_end_part(&seed);
    }
    fuzz_seed(0, seed.bytes, seed.size);
    ort_buffer_free(&outcome);
    ort_buffer_free(&seed);
    ort_job_close(&job);
}

static void reseal_outcomes(ort_buffer *commit) {
    for (ort_cursor in = ort_cursor_over(commit); in.left && !in.failed;) {
        ort_cursor_varint(&in), ort_cursor_varint(&in);
        size_t size = ort_cursor_varint(&in);
        uint8_t *outcome = (uint8_t *)ort_cursor_take(&in, size);
        if (outcome && size >= SEAL_BYTES)
            memcpy(outcome + size - SEAL_BYTES, &(uint64_t){ort_hash_bytes(outcome, size - SEAL_BYTES)}, SEAL_BYTES);
    }
}

static ort_status merge(void *merger, ort_cursor results, ort_error *err) {
    return ort_merger_add(merger, results, err);
}

static void run_journal(ort_cursor input) {
    ort_merger merger = {0};
    ort_job job = {.take = merge, .context = &merger};
    ort_buffer blob = {0};
    ort_cursor_byte(&input);
    fuzz_remove("state");
    FUZZ_MUST(ort_cluster_open("state", &job.cluster, &fuzz_error));
    for (size_t i = 0; i < ORTHANT_COUNT(journal_blobs); i++, blob.size = 0) {
        ort_cursor part = fuzz_next_part(&input);
        ort_buffer_add(&blob, part.at, part.left);
        if (strstr(journal_blobs[i], ".commit")) reseal_outcomes(&blob);
        FUZZ_MUST(ort_sealed_put(job.cluster.store, journal_blobs[i], &blob, &fuzz_error));
    }
    json_t *jobs;
    if (fuzz_worked(ort_jobs_list(job.cluster.store, &jobs, &fuzz_error))) json_decref(jobs);
    ort_results *results = compiled(0);
    FUZZ_MUST(ort_merger_open(&merger, results, &fuzz_error));
    bool is_sound = fuzz_worked(ort_job_load(&job, JOB, ORTHANT_JOB_QUERY, false, &fuzz_error)) &&
                    fuzz_worked(merge(&merger, ort_cursor_over(&job.settled), &fuzz_error)) &&
                    fuzz_worked(ort_job_replay(&job, &fuzz_error));
    for (size_t task = 0; is_sound && task < ort_task_count(&job.tasks); task++)
        if (ort_task_shard(&job.tasks, task, "events") && ort_job_has_committed(&job, task))
            FUZZ_MUST(ort_job_fetch(&job, task, &blob, &(ort_cursor){0}, &fuzz_error));
    results->scan = job.scan;
    finish(&merger, results, is_sound);
    fuzz_worked(ort_job_cancel(job.cluster.store, JOB, &fuzz_error));
    ort_job_close(&job);
    ort_buffer_free(&blob);
}

const fuzz_target fuzz_journal = {"journal", sow_journal, run_journal, 200};

/* A request ends with its dataset's location and manifest, which differ in each run. So a seed leaves them out. */
static ort_buffer request_ending;

static void sow_request(void) {
    make_datasets();
    ort_buffer files = {0}, bytes = {0}, location = {0};
    ort_request request = {ORTHANT_JOB_QUERY, datasets[0], "if certified('m.json', run, k): count('n')",
                           .options = {"q.py", (const char *[]){"k=4"}, 1, .carried_files = &files}};
    ort_results *results = calloc(1, sizeof *results);
    FUZZ_REQUIRE(results);
    FUZZ_MUST(ort_request_compile(&request, &results->program, &fuzz_error));
    FUZZ_MUST(ort_request_write(&request, &bytes, &location, &(uint64_t){0}, &fuzz_error));
    ort_buffer_add_text(&request_ending, (const char *)location.bytes);
    ort_ref_write(&datasets[0]->manifest, NULL, &request_ending);
    FUZZ_REQUIRE(memcmp(bytes.bytes + bytes.size - request_ending.size, request_ending.bytes, request_ending.size) ==
                 0);
    fuzz_seed(0, bytes.bytes, bytes.size - request_ending.size);
    ort_results_free(results);
    ort_buffer_free(&files), ort_buffer_free(&bytes), ort_buffer_free(&location);
}

static void run_request(ort_cursor input) {
    ort_cursor_byte(&input);
    ort_buffer bytes = {0};
    ort_buffer_add(&bytes, input.at, input.left);
    ort_buffer_add(&bytes, request_ending.bytes, request_ending.size);
    ort_request request = {0};
    ort_results *results = calloc(1, sizeof *results);
    FUZZ_REQUIRE(results);
    bool may_name_a_store = memmem(bytes.bytes, bytes.size, "://", strlen("://")) ||
                            memmem(bytes.bytes, bytes.size, "sqlite:", strlen("sqlite:"));
    if (!may_name_a_store && fuzz_worked(ort_request_open(ort_cursor_over(&bytes), &request, &fuzz_error)) &&
        request.dataset)
        fuzz_worked(ort_request_compile(&request, &results->program, &fuzz_error));
    ort_results_free(results);
    ort_request_close(&request);
    ort_buffer_free(&bytes);
}

const fuzz_target fuzz_job_request = {"job-request", sow_request, run_request, 500};
