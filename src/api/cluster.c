/* What python/orthant/cluster needs beyond orthant.h and cluster/node.h. The library exports these for it alone. */
#include <stdlib.h>

#include "api/api_call.h"
#include "cluster/jobs.h"
#include "cluster/node.h"

typedef struct ort_map {
    ort_job job;
    ort_request request; /* of one that was resumed */
    ort_results results; /* for the program of its condition */
} ort_map;

#pragma GCC visibility push(default)

/* Makes `options` choose the events of a map's task. */
void ort_private_task_choose(const ort_cluster_task *task, ort_options *options) {
    ort_box box;
    const ort_request *request = ort_cluster_task_request(task, &box);
    options->subset.operation.query = request->options;
    options->subset.where = *request->text ? request->text : NULL;
    options->subset.first_row = box.start[0];
    options->subset.end_row = box.start[0] + box.size[0];
}

void ort_private_map_free(ort_map *map) {
    if (!map) return;
    ort_job_close(&map->job);
    ort_request_close(&map->request);
    ort_program_free(map->results.program);
    free(map);
}

/* The caller frees the map, after a failure too. A grid's is cut along `length` steps, `step` to a task, and
 * so are the files of a build, which has no dataset. */
ort_status ort_private_map(ort_dataset *dataset, const char *function, size_t length, size_t step, ort_options *options,
                           ort_map **out, ort_error *err) {
    ort_map *map = *out = calloc(1, sizeof *map);
    if (!map) return ort_no_memory(err);
    ort_api_call call = ort_enter(options);
    const ort_subset_options *subset = &call.options->subset;
    ort_request request = {dataset ? ORTHANT_JOB_MAP : ORTHANT_JOB_BUILD, dataset, subset->where ? subset->where : "",
                           function, subset->operation.query};
    ort_cut slabs = {.is_by_leaf = !dataset || dataset->is_grid};
    if (slabs.is_by_leaf) slabs.layout = ort_layout_make(1, &(uint64_t){length}, &(uint64_t){step});
    ort_status status = ort_job_submit(&map->job, &request, &map->results, NULL, slabs.is_by_leaf ? &slabs : NULL, err);
    if (status == ORTHANT_OK) status = ort_job_run(&map->job, &request.options, NULL, err);
    return ort_leave(&call, status);
}

static ort_status resume_map(ort_map *map, const char *name, const ort_query_options *options, ort_error *err) {
    ORTHANT_TRY(ort_job_load(&map->job, name, ORTHANT_JOB_MAP, !options->partial, err));
    ORTHANT_TRY(ort_request_open(ort_cursor_over(&map->job.request), &map->request, err));
    return ort_job_run(&map->job, options, NULL, err);
}

/* Fills `results` for a query, and else the map. The caller frees that whatever happens. */
ort_status ort_private_resume(const char *name, ort_options *options, ort_results **results, ort_map **out,
                              ort_error *err) {
    ort_map *map = *out = calloc(1, sizeof *map);
    if (!map) return ort_no_memory(err);
    ort_api_call call = ort_enter(options);
    const ort_query_options *query = &call.options->subset.operation.query;
    ort_status status = ort_cluster_open(query->cluster, &map->job.cluster, err);
    if (status == ORTHANT_OK)
        status = ort_job_is_map(map->job.cluster.store, name) ? resume_map(map, name, query, err)
                                                              : ort_query_resume(name, query, results, err);
    return ort_leave(&call, status);
}

void ort_private_map_discard(ort_map *map) { ort_job_discard(&map->job); }
const char *ort_private_map_function(const ort_map *map) { return map->request.function; }
size_t ort_private_map_tasks(const ort_map *map) { return map->job.scan.tasks; }
double ort_private_map_share(const ort_map *map) { return map->job.scan.share; }

/* Writes nothing for a task that has not committed. */
ort_status ort_private_map_results(const ort_map *map, size_t task, FILE *file, ort_error *err) {
    if (!ort_job_has_committed(&map->job, task)) return ORTHANT_OK;
    ort_buffer room = {0};
    ort_cursor results;
    ort_status status = ort_job_fetch(&map->job, task, &room, &results, err);
    if (status == ORTHANT_OK && fwrite(results.at, 1, results.left, file) < results.left) status = ort_no_memory(err);
    ort_buffer_free(&room);
    return status;
}

#pragma GCC visibility pop
