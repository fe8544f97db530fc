/* recall.h: recalls many packs (data objects) from tape in one request, and releases each when it has been read.
 *
 * A reader finds and wants each pack that it needs, calls ort_tape_start, and then polls and reads those that are
 * ready. Wants are reference counts. An ort_taped lasts as long as its store. Threads may share a store. */
#pragma once

#include "store/tape/catalogue.h"

typedef struct ort_taped ort_taped;

/* Finds the pack that must be recalled before `ref` can be read. Gives NULL if it is not archived, or if those bytes
 * are kept on disk or cached. A `ref` of size 0 stands for its whole object. */
ORTHANT_MUST_USE ort_status ort_tape_find(ort_store *store, const ort_ref *ref, ort_taped **out, ort_error *err);
const ort_archived_pack *ort_taped_facts(const ort_taped *pack); /* its catalogue entry, without `kept` */
void ort_tape_want(ort_taped *pack);
bool ort_tape_is_ready(const ort_taped *pack);
/* Undoes one ort_tape_want. After the last, the next poll releases the pack, unless another job needs it. */
void ort_tape_done(ort_taped *pack);
/* Wants the pack that holds `ref`, if it must be recalled. */
ORTHANT_MUST_USE ort_status ort_tape_want_ref(ort_store *store, const ort_ref *ref, ort_error *err);

/* Whether the store was opened by a task that runs on a cluster node. */
bool ort_tape_serves_a_task(const ort_store *store);

/* Requests all newly wanted packs in one batch, in tape order. Does nothing if the store has nothing on tape. */
ORTHANT_MUST_USE ort_status ort_tape_start(ort_store *store, ort_error *err);
/* Releases packs that are no longer wanted, and checks for arrivals unless it did so recently. It does not wait. */
ORTHANT_MUST_USE ort_status ort_tape_poll(ort_store *store, ort_error *err);
/* Sleeps briefly between calls of ort_tape_poll. Fails if interrupted. */
ORTHANT_MUST_USE ort_status ort_tape_nap(ort_error *err);
/* Drops every want, and releases the packs. */
void ort_tape_let_go(ort_store *store);

/* A dry run of ort_tape_start: appends NUL-terminated lines describing the recall, and adds its packs to `*count`. */
ORTHANT_MUST_USE ort_status ort_tape_forecast(ort_store *store, ort_buffer *lines, uint64_t *count, ort_error *err);
