/* readers.h: file readers that the tasks of one job share on a node. The child Python processes for Zarr take longer to
 * start than a task takes to run, so they are kept until the job ends. Thread-safe.
 *
 * The library exports these only for python/orthant/cluster. */
#pragma once

#include "cluster/request.h"

typedef struct ort_cluster_readers ort_cluster_readers;

/* Runs one task of a job that writes a grid, and appends the encoded chunks to `out`. */
ORTHANT_MUST_USE ort_status ort_cluster_readers_encode(ort_cluster_readers *readers, const ort_request *request,
                                                       size_t task, ort_buffer *out, ort_error *err);

#pragma GCC visibility push(default)

/* Opens the readers. libnetcdf serves one task at a time, so that task decompresses on all of the node's `threads`. */
ORTHANT_MUST_USE ort_status ort_private_readers_open(const char *python, size_t threads, ort_cluster_readers **out,
                                                     ort_error *err);
void ort_private_readers_close(ort_cluster_readers *readers); /* NULL is allowed */

#pragma GCC visibility pop
