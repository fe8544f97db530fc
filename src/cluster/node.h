/* node.h: the C side of a Dask worker: its disk cache, the server that shares that cache, and the running of tasks.
 *
 * The library exports these only for python/orthant/cluster. They are not part of the public interface. */
#pragma once

#include "cluster/readers.h"
#include "store/disk/disk.h"

typedef struct ort_cluster_node ort_cluster_node;
typedef struct ort_cluster_task ort_cluster_task;

/* Returns the request of a begun task's job, and sets `box` to the task's rows or cells. */
const ort_request *ort_cluster_task_request(const ort_cluster_task *task, ort_box *box);

#pragma GCC visibility push(default)

/* Opens the node's disk cache and starts its server. ORTHANT_CONFLICT if another process is using the folder. */
ORTHANT_MUST_USE ort_status ort_private_node_open(const char *folder, uint64_t size, const char *address,
                                                  const char *token, ort_cluster_node **out, ort_error *err);
void ort_private_node_close(ort_cluster_node *node); /* NULL is allowed */
/* Writes the node's server URL, count of tasks and use of its cache as a JSON object. */
void ort_private_node_describe(ort_cluster_node *node, FILE *file);
/* Writes an ort_holding for each shard that changed after `mark`, after a byte that is 1 if all shards are listed. */
ORTHANT_MUST_USE ort_status ort_private_node_report(ort_cluster_node *node, ort_disk_mark *mark, FILE *file,
                                                    ort_error *err);

/* Begins a task. `order` is the coordinator's JSON message for it. The caller ends the task, even after a failure. */
ORTHANT_MUST_USE ort_status ort_private_task_begin(ort_cluster_node *node, const void *request, size_t size,
                                                   const char *order, ort_cluster_task **out, ort_error *err);
/* Returns the pickled function that Python must run for a map or build task, or "" for any other task. */
const char *ort_private_task_function(const ort_cluster_task *task);
ort_dataset *ort_private_task_dataset(const ort_cluster_task *task);
/* Runs the task, or takes the `results` that Python has computed for it, and writes its outcome to `file`. */
ORTHANT_MUST_USE ort_status ort_private_task_finish(ort_cluster_task *task, ort_cluster_readers *readers,
                                                    const void *results, size_t size, FILE *file, ort_error *err);
void ort_private_task_end(ort_cluster_task *task); /* NULL is allowed */

#pragma GCC visibility pop
