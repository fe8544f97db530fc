/* link.h: messages to and from python/orthant/cluster, the child that speaks to Dask. All zeros is a closed link. */
#pragma once

#include "base/child.h"
#include "cluster/sealed.h"

typedef struct ort_link {
    ort_python child;
    json_t *message; /* the last that was received, and its bytes */
    ort_buffer bytes;
} ort_link;

/* `record` is the cluster's. The caller closes the link, after a failure too. */
ORTHANT_MUST_USE ort_status ort_link_open(ort_link *link, const char *command, json_t *record, ort_error *err);
/* Takes the reference to `message`, which is NULL without memory. `bytes` may be NULL. */
ORTHANT_MUST_USE ort_status ort_link_send(ort_link *link, json_t *message, const ort_buffer *bytes, ort_error *err);
/* Whether a message begins to arrive within that time. */
bool ort_link_has_news(const ort_link *link, int milliseconds);
/* Waits for the next message, and fails if that reports an error. */
ORTHANT_MUST_USE ort_status ort_link_receive(ort_link *link, ort_error *err);
void ort_link_close(ort_link *link);

/* The relay is the child that carries a job's tasks to Dask. Dask takes a second to load, so a process keeps the relay
 * of its last job. ort_relay_take gives that one, or opens one; ort_relay_keep puts it back once its job has ended. */
ORTHANT_MUST_USE ort_status ort_relay_take(ort_link *link, json_t *record, ort_error *err);
void ort_relay_keep(ort_link *link, const json_t *record);
