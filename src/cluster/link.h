/* link.h: a child Python that speaks to Dask for us: python/orthant/cluster. A message each way is the sizes of a JSON
 * object and of some bytes, as two u64s, and then those. All zeros is a closed link. */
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
/* It takes `message` over, which is NULL without memory. `bytes` may be NULL. */
ORTHANT_MUST_USE ort_status ort_link_send(ort_link *link, json_t *message, const ort_buffer *bytes, ort_error *err);
/* Whether a message begins to arrive within that time. */
bool ort_link_has_news(const ort_link *link, int milliseconds);
/* Fails on one that has an `error`. */
ORTHANT_MUST_USE ort_status ort_link_receive(ort_link *link, ort_error *err);
void ort_link_close(ort_link *link);

/* Dask takes a second to load, so a process keeps the relay of its last job for the next. The first call opens one if
 * none is kept for this cluster; the second is for one between jobs. */
ORTHANT_MUST_USE ort_status ort_relay_take(ort_link *link, json_t *record, ort_error *err);
void ort_relay_keep(ort_link *link, const json_t *record);
