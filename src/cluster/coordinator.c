/* The relay (python/orthant/cluster/relay.py) is sent `job` with the request, `task`s, and `end`. It answers with:
 *
 *     joined    a node's number, name, threads and server; it will not have that number again
 *     holds     what a node's disk holds, or what has changed there
 *     ready     the nodes that were there at the start have all joined
 *     left      a node is gone, with its tasks
 *     task      an outcome; or a `status`, a `message`, and whether that is `final` or might differ on another node
 *     warning   for the user
 *     ended     nothing more will come of this job
 */
#include "cluster/coordinator.h"

#include <stdlib.h>
#include <string.h>

#include "base/threads.h"
#include "cluster/link.h"
#include "cluster/outcome.h"
#include "cluster/recalls.h"

enum {
    TASKS_FOR_A_THREAD = 2, /* one runs while the next is on its way */
    MOST_PEERS = 3,
    MOST_LOSSES = 10, /* of one task's node: by then it is the cause */
    WAIT_MILLISECONDS = 50,
    COMMIT_BYTES = 32 << 20,
};

typedef struct node {
    json_t *facts;
    unsigned running;
} node;

typedef struct task {
    uint32_t node; /* that runs it, or ORTHANT_NOBODY */
    unsigned runs, losses;
} task;

/* A task that has failed, and waits for a node that has not tried it. */
typedef struct retry {
    uint32_t task;
    ort_status status;
    json_t *tried;  /* the numbers of nodes, as keys */
    json_t *reason; /* the last failure */
} retry;

typedef struct coordinator {
    ort_job *job;
    const ort_query_options *options;
    ort_link link;
    ort_buffer nodes, facts; /* for each: a node, and an ort_node_facts */
    ort_holdings table;
    ort_placer *placer;
    ort_job_recalls *recalls;
    ort_placement_demand *demands;
    task *tasks;
    ort_buffer retries;
    size_t horizon;    /* the first task that has failed for good, or their count */
    size_t first_open; /* the tasks before it have committed */
    ort_status failure;
    ort_error why;
    unsigned threads; /* of the nodes that are there */
    bool is_ready, is_arranged, has_blamed_a_node, has_tape_failed;
    double rank;
} coordinator;

static size_t node_count(const coordinator *self) { return self->nodes.size / sizeof(node); }
static node *node_at(const coordinator *self, size_t i) { return (node *)self->nodes.bytes + i; }
static ort_node_facts *facts_of(const coordinator *self, size_t i) { return (ort_node_facts *)self->facts.bytes + i; }
static retry *retries_end(const coordinator *self) { return (retry *)(self->retries.bytes + self->retries.size); }

static void warn(const coordinator *self, const char *format, const char *text) {
    ort_error message;
    ort_error_set(&message, format, text);
    if (self->options->on_warning) self->options->on_warning(self->options->context, message.message);
}

/* Fails a task and drops the later ones. Earlier ones still run, so the first failing row is the one reported. */
static void fail_task(coordinator *self, size_t number, ort_status status, const ort_error *why) {
    if (number >= self->horizon) return;
    while (self->horizon > number) ort_placer_drop(self->placer, (uint32_t)--self->horizon);
    self->failure = status;
    self->why = *why;
    self->is_arranged = false;
}

static retry *retry_of(const coordinator *self, size_t number) {
    for (retry *item = (retry *)self->retries.bytes; item < retries_end(self); item++)
        if (item->task == number) return item;
    return NULL;
}

static void drop_retry(coordinator *self, retry *item) {
    json_decref(item->tried);
    json_decref(item->reason);
    *item = retries_end(self)[-1];
    self->retries.size -= sizeof *item;
}

static bool has_tried(const retry *item, uint32_t number) {
    return json_object_getn(item->tried, (const char *)&number, sizeof number);
}

static void fail_what_none_can_run(coordinator *self) {
    for (const retry *item = (retry *)self->retries.bytes; self->threads && item < retries_end(self); item++) {
        bool has_hope = false;
        for (uint32_t i = 0; i < node_count(self) && !has_hope; i++)
            has_hope = facts_of(self, i)->threads && !has_tried(item, i);
        if (has_hope || item->task >= self->horizon) continue;
        ort_error why;
        ort_error_set(
            &why, "task %u failed on every node; %s%s", item->task, json_string_value(item->reason),
            item->status == ORTHANT_NOT_FOUND ? " (nodes must see the data, and gc must spare the job's version)" : "");
        fail_task(self, item->task, item->status, &why);
        self->first_open = self->horizon; /* no row is to blame, so there is no earlier one to wait for */
    }
}

static ort_status note_failure(coordinator *self, uint32_t number, uint32_t where, ort_error *err) {
    const json_t *message = self->link.message;
    ort_status status = (ort_status)ort_count_in(message, "status");
    if (json_is_true(json_object_get(message, "final"))) {
        ort_error why;
        ort_error_set(&why, "%s", ort_text_in(message, "message"));
        fail_task(self, number, status, &why);
        return ORTHANT_OK;
    }
    if (!retry_of(self, number)) ort_buffer_add(&self->retries, &(retry){number}, sizeof(retry));
    retry *item = retry_of(self, number);
    if (!item) return ort_no_memory(err);
    if (!item->tried) item->tried = json_object();
    json_decref(item->reason);
    item->status = status;
    item->reason =
        json_sprintf("on %s: %s", ort_text_in(node_at(self, where)->facts, "name"), ort_text_in(message, "message"));
    bool noted = json_object_setn_new_nocheck(item->tried, (const char *)&where, sizeof where, json_true()) == 0;
    return noted && item->reason ? ORTHANT_OK : ort_no_memory(err);
}

static void lose_task(coordinator *self, uint32_t number) {
    task *lost = &self->tasks[number];
    node_at(self, lost->node)->running--;
    lost->node = ORTHANT_NOBODY;
    self->is_arranged = false;
    if (number < self->horizon && !retry_of(self, number)) ort_placer_return(self->placer, number);
    if (++lost->losses < MOST_LOSSES) return;
    ort_error why;
    ort_error_set(&why, "task %u was lost with its node %d times; perhaps it takes more memory than they have", number,
                  MOST_LOSSES);
    fail_task(self, number, ORTHANT_IO, &why);
}

static ort_status take_outcome(coordinator *self, ort_error *err) {
    uint32_t number = (uint32_t)ort_count_in(self->link.message, "task");
    task *ended = &self->tasks[number];
    ort_cursor outcome = ort_cursor_over(&self->link.bytes);
    bool has_failed = ort_count_in(self->link.message, "status");
    if (!has_failed && !ort_unseal(&outcome)) {
        lose_task(self, number);
        return ORTHANT_OK;
    }
    uint32_t where = ended->node;
    node_at(self, where)->running--;
    ended->node = ORTHANT_NOBODY;
    if (has_failed && ort_job_recalls_take_back(self->recalls, number)) {
        ended->runs--;
        return ORTHANT_OK;
    }
    if (has_failed) return note_failure(self, number, where, err);
    retry *item = retry_of(self, number);
    if (item && !self->has_blamed_a_node)
        warn(self, "a task ran elsewhere after it failed %s", json_string_value(item->reason));
    self->has_blamed_a_node |= !!item;
    if (item) drop_retry(self, item);
    ort_job_stage(self->job, number, ended->runs - 1, &self->link.bytes);
    return ORTHANT_OK;
}

static ort_status add_node(coordinator *self, ort_error *err) {
    const char *name = ort_text_in(self->link.message, "name");
    ort_node_facts facts = {ort_hash_bytes(name, strlen(name)), (unsigned)ort_count_in(self->link.message, "threads")};
    ort_buffer_add(&self->facts, &facts, sizeof facts);
    if (!self->facts.failed) ort_buffer_add(&self->nodes, &(node){self->link.message}, sizeof(node));
    if (self->facts.failed || self->nodes.failed) return ort_no_memory(err);
    json_incref(self->link.message);
    self->threads += facts.threads;
    self->job->scan.threads = ORTHANT_MAX(self->job->scan.threads, (int)self->threads);
    self->is_arranged = false;
    return ORTHANT_OK;
}

static void lose_node(coordinator *self, uint32_t number) {
    self->threads -= facts_of(self, number)->threads;
    facts_of(self, number)->threads = 0;
    ort_holdings_forget(&self->table, number);
    for (uint32_t i = 0; i < self->job->scan.tasks; i++)
        if (self->tasks[i].node == number) lose_task(self, i);
    self->is_arranged = false;
}

/* See ort_node_report. A node's first is whole, and its tasks must not be placed before that. */
static ort_status take_report(coordinator *self, uint32_t number, ort_error *err) {
    ort_cursor in = ort_cursor_over(&self->link.bytes);
    if (ort_cursor_byte(&in)) ort_holdings_forget(&self->table, number), self->is_arranged = false;
    for (const uint8_t *bytes; (bytes = ort_cursor_take(&in, sizeof(ort_holding)));) {
        ort_holding holding;
        memcpy(&holding, bytes, sizeof holding);
        holding.node = number;
        if (!ort_holdings_set(&self->table, holding)) return ort_no_memory(err);
    }
    return ORTHANT_OK;
}

static ort_status hear(coordinator *self, ort_error *err) {
    ORTHANT_TRY(ort_link_receive(&self->link, err));
    const json_t *message = self->link.message;
    if (json_object_get(message, "task")) return take_outcome(self, err);
    if (json_object_get(message, "joined")) {
        ORTHANT_TRY(add_node(self, err));
        return take_report(self, (uint32_t)node_count(self) - 1, err);
    }
    if (json_object_get(message, "holds")) return take_report(self, (uint32_t)ort_count_in(message, "holds"), err);
    if (json_object_get(message, "warning")) warn(self, "%s", ort_text_in(message, "warning"));
    bool has_left = json_object_get(message, "left"), is_start = json_object_get(message, "ready");
    if (has_left) lose_node(self, (uint32_t)ort_count_in(message, "left"));
    self->is_ready |= is_start;
    if ((has_left || is_start) && self->is_ready && !self->threads && !self->options->partial)
        warn(self, "there is no node, and job %s waits for one", self->job->scan.job);
    return ORTHANT_OK;
}

static json_t *peers_for(const coordinator *self, uint64_t shard, uint32_t where) {
    json_t *peers = json_array();
    size_t probe = 0;
    for (const ort_holding *holder;
         json_array_size(peers) < MOST_PEERS && (holder = ort_holdings_next(&self->table, shard, &probe));)
        if (holder->node != where)
            json_array_append(peers, json_object_get(node_at(self, holder->node)->facts, "server"));
    return peers;
}

static json_t *numbers(const uint64_t *values, unsigned count) {
    json_t *list = json_array();
    for (unsigned i = 0; i < count; i++) json_array_append_new(list, json_integer((json_int_t)values[i]));
    return list;
}

static ort_status send_task(coordinator *self, uint32_t number, uint32_t where, ort_error *err) {
    const ort_task_list *list = &self->job->tasks;
    ort_box box = ort_task_box(list, number);
    uint64_t shard = self->demands[number].shard;
    self->tasks[number].node = where;
    self->tasks[number].runs++;
    node_at(self, where)->running++;
    return ort_link_send(&self->link,
                         json_pack("{sIsIsfsssIsosososb}", "task", (json_int_t)number, "node", (json_int_t)where,
                                   "rank", self->rank, "name", self->job->scan.job, "shard", (json_int_t)shard, "start",
                                   numbers(box.start, list->layout.dimensions), "size",
                                   numbers(box.size, list->layout.dimensions), "peers", peers_for(self, shard, where),
                                   "probe", ort_job_recalls_is_probe(self->recalls, number)),
                         NULL, err);
}

static uint32_t choose_task(coordinator *self, uint32_t where) {
    if (node_at(self, where)->running >= TASKS_FOR_A_THREAD * facts_of(self, where)->threads) return ORTHANT_NOBODY;
    for (const retry *item = (retry *)self->retries.bytes; item < retries_end(self); item++)
        if (item->task < self->horizon && self->tasks[item->task].node == ORTHANT_NOBODY && !has_tried(item, where))
            return item->task;
    return ort_placer_next(self->placer, where, node_at(self, where)->running, ort_seconds());
}

/* Gives out tasks one per node in turn, so that no node steals from another that has not yet been asked. */
static ort_status deal(coordinator *self, ort_error *err) {
    ort_status status = ort_job_recalls_advance(self->recalls, &self->table, self->demands, self->horizon, self->placer,
                                                &self->is_arranged, err);
    if ((self->has_tape_failed = status != ORTHANT_OK)) return status;
    if (!self->is_arranged && !ort_placer_arrange(self->placer, facts_of(self, 0), node_count(self)))
        return ort_no_memory(err);
    self->is_arranged = true;
    for (bool has_dealt = true; has_dealt;) {
        has_dealt = false;
        for (uint32_t where = 0, number; where < node_count(self); where++) {
            if ((number = choose_task(self, where)) == ORTHANT_NOBODY) continue;
            ORTHANT_TRY(send_task(self, number, where, err));
            has_dealt = true;
        }
    }
    return ORTHANT_OK;
}

static ort_status set_up(coordinator *self, ort_error *err) {
    ort_job *job = self->job;
    size_t count = self->horizon = job->scan.tasks;
    if (job->turn > 1) ort_request_refresh(&job->request);
    ORTHANT_TRY(ort_job_recalls_open(job, &self->recalls, err));
    ORTHANT_TRY(ort_relay_take(&self->link, job->cluster.record.fields, err));
    self->demands = calloc(count, sizeof *self->demands);
    self->tasks = calloc(count, sizeof *self->tasks);
    if (!self->demands || !self->tasks) return ort_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        self->demands[i] = (ort_placement_demand){ort_task_shard(&job->tasks, i, (const char *)job->location.bytes),
                                                  ort_task_at(&job->tasks, i)->bytes};
        self->tasks[i].node = ORTHANT_NOBODY;
    }
    ort_policy policy = ort_usual_policy;
    if (self->recalls) policy.locality = ORTHANT_LOCALITY_STRICT; /* a probe on another node would cost a recall */
    if (!(self->placer = ort_placer_make(&policy, &self->table, self->demands, count))) return ort_no_memory(err);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (ort_job_has_committed(job, i)) ort_placer_drop(self->placer, i);
        else bytes += self->demands[i].bytes;
    }
    self->rank = ort_job_rank(&ort_usual_policy, (double)ort_wall_milliseconds() / 1000, bytes);
    return ort_link_send(&self->link, json_pack("{ss}", "job", job->scan.job), &job->request, err);
}

/* Nodes get their next tasks before the last ones are stored and merged. */
static ort_status take_a_step(coordinator *self, ort_error *err) {
    ort_job *job = self->job;
    ORTHANT_TRY(ort_check_interrupt(err));
    size_t heard = 0, most = 2 * TASKS_FOR_A_THREAD * (size_t)self->threads;
    while (heard <= most && job->staged.size < COMMIT_BYTES &&
           ort_link_has_news(&self->link, heard++ ? 0 : WAIT_MILLISECONDS))
        ORTHANT_TRY(hear(self, err));
    fail_what_none_can_run(self);
    ort_status dealt = self->is_ready ? deal(self, err) : ORTHANT_OK;
    ORTHANT_TRY(ort_job_commit(job, err));
    ORTHANT_TRY(dealt);
    ort_progress_set(job->scan.share);
    while (self->first_open < self->horizon && ort_job_has_committed(job, self->first_open)) self->first_open++;
    if (self->is_ready && !self->threads && self->options->partial && self->first_open < self->horizon)
        return ort_fail(err, ORTHANT_UNAVAILABLE, "there is no node");
    return ORTHANT_OK;
}

static ort_status coordinate(coordinator *self, ort_job_watcher watch, ort_error *err) {
    ORTHANT_TRY(set_up(self, err));
    size_t shown = 0;
    for (double next_show = ort_seconds() + 1; self->first_open < self->horizon;) {
        if (watch && ort_seconds() > next_show && shown != self->job->committed) {
            ORTHANT_TRY(watch(self->job->context, err));
            shown = self->job->committed;
            next_show = ort_seconds() + 1;
        }
        ORTHANT_TRY(take_a_step(self, err));
    }
    ort_error unused;
    ort_status status = ort_link_send(&self->link, json_pack("{sb}", "end", true), NULL, &unused);
    while (status == ORTHANT_OK && !json_object_get(self->link.message, "ended"))
        status = ort_link_receive(&self->link, &unused);
    if (status == ORTHANT_OK) ort_relay_keep(&self->link, self->job->cluster.record.fields);
    if ((self->job->has_failed = self->failure != ORTHANT_OK)) *err = self->why;
    return self->failure;
}

static void release(coordinator *self) {
    ort_link_close(&self->link);
    ort_job_recalls_close(self->recalls);
    while (self->retries.size) drop_retry(self, (retry *)self->retries.bytes);
    for (size_t i = 0; i < node_count(self); i++) json_decref(node_at(self, i)->facts);
    ort_buffer_free(&self->nodes);
    ort_buffer_free(&self->facts);
    ort_buffer_free(&self->retries);
    ort_placer_free(self->placer);
    ort_holdings_free(&self->table);
    free(self->demands);
    free(self->tasks);
}

ort_status ort_job_run(ort_job *job, const ort_query_options *options, ort_job_watcher watch, ort_error *err) {
    coordinator self = {job, options};
    ort_status status = ort_job_replay(job, err);
    if (status != ORTHANT_OK || !job->lease.is_held) return ort_job_end(job, status, err);
    if (job->committed < job->scan.tasks) status = coordinate(&self, watch, err);
    release(&self);
    if (status == ORTHANT_OK && ort_job_is_repeatable(job)) return status;
    if ((status = ort_job_end(job, status, err)) == ORTHANT_OK) return status;
    bool is_halted = status == ORTHANT_INTERRUPTED || status == ORTHANT_UNAVAILABLE || self.has_tape_failed;
    if (options->partial && (is_halted || job->has_failed)) {
        warn(&self, "the results are partial: %s", err->message);
        return ORTHANT_OK;
    }
    if (job->has_failed || job->lease.is_lost) return status;
    ort_error cause = *err;
    if (ort_job_is_repeatable(job))
        return ort_fail(err, status, "%s; the same command will go on from where job %s is", cause.message,
                        job->scan.job);
    return ort_fail(err, status, "%s; job %s is pending, and can be resumed", cause.message, job->scan.job);
}
