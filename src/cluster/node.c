#include "cluster/node.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "abstracts/partials.h"
#include "base/threads.h"
#include "cluster/holdings.h"
#include "cluster/outcome.h"
#include "cluster/recalls.h"
#include "cluster/sealed.h"
#include "exec/recorded_values.h"
#include "server/node.h"

struct ort_cluster_node {
    ort_disk *disk;
    ort_node_server *server;
    char *token;
    atomic_uint_least64_t tasks;
    pthread_mutex_t lock; /* over the uses, and the marks of reports */
    ort_holdings uses;
};

struct ort_cluster_task {
    json_t *order;
    ort_buffer peers;
    ort_disk_task *on_disk;
    ort_request request;
    ort_box box;
    ort_cluster_readers *readers;
    ort_prepared *prepared;
    ort_results *results;
    ort_buffer outcome;
};

ort_status ort_private_node_open(const char *folder, uint64_t size, const char *address, const char *token,
                                 ort_cluster_node **out, ort_error *err) {
    ort_cluster_node *node = malloc(sizeof *node);
    if (!node) return ort_no_memory(err);
    *node = (ort_cluster_node){.token = strdup(token), .lock = PTHREAD_MUTEX_INITIALIZER};
    ort_status status = node->token ? ort_disk_open(folder, size, &node->disk, err) : ort_no_memory(err);
    if (status == ORTHANT_OK) status = ort_node_server_start(node->disk, address, node->token, &node->server, err);
    if (status == ORTHANT_OK) *out = node;
    else ort_private_node_close(node);
    return status;
}

void ort_private_node_close(ort_cluster_node *node) {
    if (!node) return;
    ort_node_server_stop(node->server);
    ort_disk_close(node->disk);
    ort_holdings_free(&node->uses);
    free(node->token);
    free(node);
}

void ort_private_node_describe(ort_cluster_node *node, FILE *file) {
    ort_disk_state disk = ort_disk_state_of(node->disk);
    json_t *facts =
        json_pack("{sssIsIsI}", "server", ort_node_server_url(node->server), "tasks", (json_int_t)node->tasks,
                  "cache_bytes", (json_int_t)disk.used_bytes, "cache_size", (json_int_t)disk.most_bytes);
    json_dumpf(facts, file, 0);
    json_decref(facts);
}

static uint32_t uses_of(const ort_cluster_node *node, uint64_t shard) {
    const ort_holding *known = ort_holdings_next(&node->uses, shard, &(size_t){0});
    return known ? known->uses : 0;
}

ort_status ort_private_node_report(ort_cluster_node *node, ort_disk_mark *mark, FILE *file, ort_error *err) {
    ort_buffer changes = {0};
    pthread_mutex_lock(&node->lock);
    fputc(ort_disk_report(node->disk, mark, &changes), file);
    const ort_disk_holding *held = (const ort_disk_holding *)changes.bytes;
    for (size_t i = 0; i < changes.size / sizeof *held; i++)
        fwrite(&(ort_holding){held[i].shard, held[i].bytes, 0, uses_of(node, held[i].shard)}, sizeof(ort_holding), 1,
               file);
    pthread_mutex_unlock(&node->lock);
    ort_status status = ort_buffer_status(&changes, err);
    ort_buffer_free(&changes);
    return status;
}

static ort_box box_in(const json_t *order) {
    ort_box box = {.cells = 1};
    const json_t *start = json_object_get(order, "start"), *size = json_object_get(order, "size");
    for (size_t d = 0; d < ORTHANT_MIN(json_array_size(size), (size_t)ORTHANT_MAX_DIMENSIONS); d++) {
        box.start[d] = (uint64_t)json_integer_value(json_array_get(start, d));
        box.cells *= box.size[d] = (uint64_t)json_integer_value(json_array_get(size, d));
    }
    return box;
}

/* Only the job's own datasets go through the disk: what a map's function opens might outlive the task. */
ort_status ort_private_task_begin(ort_cluster_node *node, const void *request, size_t size, const char *order,
                                  ort_cluster_task **out, ort_error *err) {
    ort_cluster_task *task = *out = calloc(1, sizeof *task);
    if (!task || !(task->order = json_loads(order, 0, NULL))) return ort_no_memory(err);
    task->box = box_in(task->order);
    const json_t *peers = json_object_get(task->order, "peers");
    for (size_t i = 0; i < json_array_size(peers); i++)
        ort_buffer_add(&task->peers, &(const char *){json_string_value(json_array_get(peers, i))}, sizeof(char *));
    ORTHANT_TRY(ort_buffer_status(&task->peers, err));
    ort_disk_work work = {strtoull(ort_text_in(task->order, "name"), NULL, 16),
                          ort_count_in(task->order, "task"),
                          (const char *const *)task->peers.bytes,
                          json_array_size(peers),
                          node->token,
                          ort_count_in(task->order, "shard")};
    pthread_mutex_lock(&node->lock);
    bool is_counted = ort_holdings_set(&node->uses, (ort_holding){work.shard, 1, 0, uses_of(node, work.shard) + 1});
    pthread_mutex_unlock(&node->lock);
    if (!is_counted) return ort_no_memory(err);
    node->tasks++;
    ORTHANT_TRY(ort_disk_task_begin(node->disk, &work, &task->on_disk, err));
    ort_status status = ort_request_open((ort_cursor){request, size}, &task->request, err);
    ort_disk_task_swap(NULL);
    task->request.options.threads = 1;
    return status;
}

const ort_request *ort_cluster_task_request(const ort_cluster_task *task, ort_box *box) {
    *box = task->box;
    return &task->request;
}

const char *ort_private_task_function(const ort_cluster_task *task) { return task->request.function; }
ort_dataset *ort_private_task_dataset(const ort_cluster_task *task) { return task->request.dataset; }

/* On a thread of its own, for the sake of the stack. */
static ort_status run(void *context, int thread, ort_error *err) {
    (void)thread;
    ort_cluster_task *task = context;
    ort_request *request = &task->request;
    if (request->kind == ORTHANT_JOB_GRID)
        return ort_cluster_readers_encode(task->readers, request, task->box.start[0], &task->outcome, err);
    if (request->kind == ORTHANT_JOB_ABSTRACT)
        return ort_partial_write(request->dataset, request->text, &task->box, &request->options, &task->outcome, err);
    ORTHANT_TRY(ort_request_prepare(request, &task->prepared, err));
    ort_pass *pass = ort_last_pass(task->prepared);
    ort_values_writer writer = {pass->program, request->kind == ORTHANT_JOB_CONDITION, &task->outcome};
    ort_task work = {&request->options, &task->box, .unfinished = &task->outcome};
    ORTHANT_TRY(ort_consult_indexes(pass, &work, err));
    if (json_is_true(json_object_get(task->order, "probe")))
        ORTHANT_TRY(ort_check_probe(pass, &task->box, !request->options.no_prune, err));
    if (request->kind != ORTHANT_JOB_QUERY) work = (ort_task){&request->options, &task->box, ort_values_write, &writer};
    return ort_prepared_run(task->prepared, &work, task->results, err);
}

static void charge(const ort_dataset *dataset, ort_scan *costs) {
    costs->bytes_read += dataset->store->bytes_read;
    costs->bytes_fetched += dataset->store->bytes_fetched;
    costs->requests += dataset->store->requests;
}

ort_status ort_private_task_finish(ort_cluster_task *task, ort_cluster_readers *readers, const void *results,
                                   size_t size, FILE *file, ort_error *err) {
    ort_request *request = &task->request;
    task->readers = readers;
    if (!(task->results = calloc(1, sizeof *task->results))) return ort_no_memory(err);
    if (ort_job_is_python(request->kind)) ort_buffer_add(&task->outcome, results, size);
    else ORTHANT_TRY(ort_run_threads(1, run, task, err));
    ort_scan *costs = &task->results->scan;
    if (request->dataset) charge(request->dataset, costs);
    for (size_t i = 0; i < request->options.other_count; i++) charge(request->options.others[i].dataset, costs);
    ort_request_close(request);
    ort_disk_traffic traffic = ort_disk_task_end(task->on_disk, !task->outcome.failed);
    task->on_disk = NULL;
    costs->bytes_local = traffic.local, costs->bytes_peer = traffic.peer, costs->bytes_origin = traffic.origin;
    ort_outcome_finish(&task->outcome, costs);
    ORTHANT_TRY(ort_buffer_status(&task->outcome, err));
    return fwrite(task->outcome.bytes, task->outcome.size, 1, file) ? ORTHANT_OK : ort_no_memory(err);
}

void ort_private_task_end(ort_cluster_task *task) {
    if (!task) return;
    ort_results_free(task->results);
    ort_prepared_free(task->prepared);
    ort_request_close(&task->request);
    if (task->on_disk) ort_disk_task_end(task->on_disk, false);
    ort_buffer_free(&task->outcome);
    ort_buffer_free(&task->peers);
    json_decref(task->order);
    free(task);
}
