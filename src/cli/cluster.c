#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "base/table.h"
#include "base/threads.h"
#include "cli/cli.h"
#include "cli/delivery.h"
#include "cli/live.h"
#include "cluster/jobs.h"

enum { SHORTEST_TIMEOUT = 3000, LONGEST_TIMEOUT = 86400000 };

typedef struct order {
    const ort_options *options;
    int threads;
    const char *state, *job;
    ort_cluster cluster;
    json_t *settings, *answer;
} order;

static bool wrote_json(const order *self) {
    if (!self->options->command.json) return false;
    json_dumpf(self->answer, stdout, JSON_INDENT(1));
    putchar('\n');
    return true;
}

static void add_text(ort_table *table, const char *text) { ort_table_add(table, text, strcspn(text, "\n")); }

static void write_status(const order *self) {
    if (wrote_json(self)) return;
    const json_t *nodes = json_object_get(self->answer, "nodes");
    size_t count = json_array_size(nodes);
    printf("The scheduler at %s has %zu node%s\n", ort_text_in(self->answer, "address"), count, count == 1 ? "" : "s");
    static const char *const heads[] = {"node", "threads", "tasks", "cache", "of", ""};
    ort_table table = {.columns = ORTHANT_COUNT(heads), .left_aligned = 1 | 1 << 5};
    for (size_t i = 0; count && i < table.columns; i++) add_text(&table, heads[i]);
    for (size_t i = 0; i < count; i++) {
        const json_t *node = json_array_get(nodes, i);
        add_text(&table, ort_text_in(node, "name"));
        ort_table_print(&table, "%" PRIu64, ort_count_in(node, "threads"));
        ort_table_print(&table, "%" PRIu64, ort_count_in(node, "tasks"));
        add_text(&table, ort_format_bytes(ort_count_in(node, "cache_bytes")).text);
        add_text(&table, ort_format_bytes(ort_count_in(node, "cache_size")).text);
        add_text(&table, ort_text_in(node, "error"));
    }
    ort_table_finish(&table, stdout);
}

static ort_status check_start(const order *self, ort_error *err) {
    const struct ort_start_options *given = &self->options->command.cluster;
    uint64_t timeout = self->options->command.timeout;
    if (given->slurm + !!given->local + !!given->scheduler != 1 || !given->slurm != !given->nodes)
        return ort_fail(err, ORTHANT_INVALID, "give one of --slurm --nodes N, --local N and --scheduler ADDRESS");
    if (!given->cache || !*given->cache || !ort_times_given(self->options, "cache-size"))
        return ort_fail(err, ORTHANT_INVALID, "give a folder on each node's disk: --cache DIR --cache-size SIZE");
    if (given->slurm_options.count && !given->slurm)
        return ort_fail(err, ORTHANT_INVALID, "--slurm-option needs --slurm");
    if (given->scheduler && (given->interface || self->threads))
        return ort_fail(err, ORTHANT_INVALID, "--interface and --threads are for workers that Orthant starts");
    if (timeout < SHORTEST_TIMEOUT || timeout > LONGEST_TIMEOUT)
        return ort_fail(err, ORTHANT_INVALID, "--timeout must be from 3s to 1d");
    return ORTHANT_OK;
}

static ort_status read_settings(order *self, ort_error *err) {
    const struct ort_start_options *given = &self->options->command.cluster;
    const char *kind = given->slurm ? "slurm" : given->local ? "local" : "site";
    int threads = self->threads;
    if (!threads && given->local) threads = ORTHANT_MAX(ort_thread_count(0) / (int)given->local, 1);
    self->settings = json_pack(
        "{sssIsisssIsIsIss*ss*s[]}", "kind", kind, "workers", (json_int_t)(given->slurm ? given->nodes : given->local),
        "threads", threads, "cache", given->cache, "cache_size", (json_int_t)ORTHANT_MIN(given->cache_size, INT64_MAX),
        "timeout", (json_int_t)self->options->command.timeout, "task_size", (json_int_t)given->task_size, "address",
        given->scheduler, "interface", given->interface, "slurm_options");
    bool is_text = self->settings;
    for (size_t i = 0; i < given->slurm_options.count; i++)
        is_text &= json_array_append_new(json_object_get(self->settings, "slurm_options"),
                                         json_string(given->slurm_options.items[i])) == 0;
    return is_text ? ORTHANT_OK : ort_fail(err, ORTHANT_INVALID, "a cluster's options must be UTF-8");
}

static ort_status start(order *self, ort_error *err) {
    ORTHANT_TRY(check_start(self, err));
    ORTHANT_TRY(read_settings(self, err));
    ORTHANT_TRY(ort_cluster_start(&self->cluster, self->settings, &self->answer, err));
    write_status(self);
    if (json_array_size(json_object_get(self->answer, "nodes")) < ort_count_in(self->settings, "workers"))
        ort_say("the other nodes will join when they have started");
    return ORTHANT_OK;
}

static ort_status status(order *self, ort_error *err) {
    ORTHANT_TRY(ort_cluster_status(&self->cluster, &self->answer, err));
    write_status(self);
    return ORTHANT_OK;
}

static ort_status jobs(order *self, ort_error *err) {
    ORTHANT_TRY(ort_jobs_list(self->cluster.store, &self->answer, err));
    if (wrote_json(self)) return ORTHANT_OK;
    static const char *const heads[] = {"job", "started (UTC)", "state", "tasks", "kind", "dataset", ""};
    ort_table table = {.columns = ORTHANT_COUNT(heads), .left_aligned = ~(uint64_t)(1 << 3)};
    if (!json_array_size(self->answer)) puts("There are no jobs");
    for (size_t i = 0; json_array_size(self->answer) && i < table.columns; i++) add_text(&table, heads[i]);
    for (size_t i = 0; i < json_array_size(self->answer); i++) {
        const json_t *job = json_array_get(self->answer, i);
        char when[32];
        strftime(when, sizeof when, "%F %T",
                 gmtime_r(&(time_t){(time_t)(ort_count_in(job, "started") / 1000)}, &(struct tm){0}));
        add_text(&table, ort_text_in(job, "job"));
        add_text(&table, when);
        add_text(&table, ort_text_in(job, "state"));
        ort_table_print(&table, "%" PRIu64 "/%" PRIu64, ort_count_in(job, "committed"), ort_count_in(job, "tasks"));
        add_text(&table, ort_text_in(job, "kind"));
        add_text(&table, ort_text_in(job, "dataset"));
        add_text(&table, ort_text_in(job, "message"));
    }
    ort_table_finish(&table, stdout);
    return ORTHANT_OK;
}

static ort_status resume(order *self, ort_error *err) {
    ort_query_options options = {
        .threads = self->threads, .cluster = self->state, .partial = self->options->subset.operation.query.partial};
    ort_destination to = ort_destination_of(self->options);
    ORTHANT_TRY(ort_destination_check(&to, &options, err));
    ort_live_begin(&options);
    ort_results *results;
    ort_status outcome = ort_query_resume(self->job, &options, &results, err);
    ort_live_clear();
    ORTHANT_TRY(outcome);
    outcome = ort_deliver(results, &to, &options, err);
    ort_results_free(results);
    return outcome;
}

static ort_status cancel(order *self, ort_error *err) { return ort_job_cancel(self->cluster.store, self->job, err); }
static ort_status stop(order *self, ort_error *err) { return ort_cluster_stop(&self->cluster, err); }

static ort_status join(order *self, ort_error *err) {
    return ort_cluster_join(&self->cluster, self->threads, self->options->command.cluster.interface, err);
}

static const struct action {
    const char *name;
    ort_status (*run)(order *, ort_error *);
    uint32_t takes; /* the ORTHANT_FOR_ bits of its options */
    bool takes_job;
} actions[] = {
    {"start", start, ORTHANT_FOR_START},
    {"status", status, ORTHANT_FOR_STATUS},
    {"jobs", jobs, ORTHANT_FOR_STATUS},
    {"resume", resume, ORTHANT_FOR_RESUME, true},
    {"cancel", cancel, 0, true},
    {"join", join, ORTHANT_FOR_JOIN},
    {"stop", stop},
};

static const struct action *action_named(const char *name) {
    for (size_t i = 0; name && i < ORTHANT_COUNT(actions); i++)
        if (strcmp(name, actions[i].name) == 0) return &actions[i];
    return NULL;
}

static ort_status run(const ort_arguments *arguments, ort_error *err) {
    const ort_options *options = arguments->options;
    const char *const *words = arguments->operands.items;
    const struct action *action = action_named(words[0]);
    if (!action)
        return ort_fail(err, ORTHANT_INVALID,
                        "say what to do: orthant cluster start|status|jobs|resume|cancel|join|stop STATE");
    for (size_t i = 0; i < options->given_count; i++)
        if (!ort_option_for(action->takes | ORTHANT_FOR_ALL, options->given[i].name))
            return ort_fail(err, ORTHANT_INVALID, "--%s is not for 'cluster %s'", options->given[i].name, action->name);
    ORTHANT_TRY(ort_expect_operands(arguments, 2 + action->takes_job, 2 + action->takes_job,
                                    action->takes_job
                                        ? "give the cluster's STATE and a job; 'orthant cluster jobs STATE' lists them"
                                        : "give one location, the cluster's STATE",
                                    err));
    order self = {options, ort_query_options_in(arguments)->threads, words[1], words[2]};
    ort_catch_interrupts();
    ort_status outcome = ort_cluster_open(self.state, &self.cluster, err);
    if (outcome == ORTHANT_OK) outcome = action->run(&self, err);
    ort_cluster_close(&self.cluster);
    json_decref(self.settings);
    json_decref(self.answer);
    return outcome;
}

const ort_command ort_cluster_command = {
    "cluster",
    "start and stop a cluster, and look after its jobs",
    "Usage: orthant cluster start STATE --cache DIR --cache-size SIZE [OPTIONS]\n"
    "       orthant cluster status|jobs|join|stop STATE\n"
    "       orthant cluster resume|cancel STATE JOB\n\n"
    "STATE is a location in any store that can be written. 'join' makes this process one more worker.\n\n",
    run,
    ORTHANT_FOR_START | ORTHANT_FOR_STATUS | ORTHANT_FOR_RESUME | ORTHANT_FOR_JOIN,
};
