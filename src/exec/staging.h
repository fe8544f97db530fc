/* staging.h: recalls the packs of some leaves in one batch, and deals the leaves out as their packs arrive, in whatever
 * order that is. A pack is released when its last leaf has been read. */
#pragma once

#include "prune/unread.h"

/* Reads the leaves, which are in the order of their codes. It may lower `*end`, after which no leaf from that code on
 * is wanted any more. */
typedef ort_status (*ort_round_reader)(void *context, const ort_unread *leaves, uint64_t *end, ort_error *err);

/* Sorts `leaves`, and calls `read` for each round of them that has arrived. */
ORTHANT_MUST_USE ort_status ort_read_as_recalled(ort_unread *leaves, ort_round_reader read, void *context,
                                                 ort_error *err);
