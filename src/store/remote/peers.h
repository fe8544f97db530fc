/* peers.h: the other cluster nodes that a task may ask for cached ranges. Each is asked once for a range, and a peer
 * that fails for any reason but lacking the range is not asked again. Threads may share a set. */
#pragma once

#include "base/arena.h"
#include "store/disk/disk.h"

/* A set of peers. A zeroed struct is an empty set. */
typedef struct ort_peers {
    ort_store *stores[ORTHANT_MAX_PEERS];
    atomic_bool has_failed[ORTHANT_MAX_PEERS];
    unsigned count;
    bool is_open;
    ort_arena arena;
} ort_peers;

/* Opens the peers listed in `work`, which it borrows, unless already open. Skips any that fail. Not thread-safe. */
void ort_peers_open(ort_peers *peers, const ort_disk_work *work);
/* Closes the peers first to last, so that a read in progress can still fall back on a later one. */
void ort_peers_close(ort_peers *peers);

/* Advances `*number` past any peers that have failed, and returns the peer there, or NULL if none is left. */
ort_store *ort_peers_next(ort_peers *peers, unsigned *number);
/* Records that a read from peer `*number` failed with `status`, and advances `*number`. */
void ort_peers_pass_over(ort_peers *peers, unsigned *number, ort_status status);
/* Reads a range from the first peer that has it, starting at `*number`. Returns false if none does. */
bool ort_peers_read(ort_peers *peers, unsigned *number, const char *key, ort_range range);
