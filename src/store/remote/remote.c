/* A store across a network. Ranges are fetched as pieces: a hint joins neighbouring ranges into one and starts it in
 * the background; a read waits for its piece, or fetches it if nobody has. A fetched piece goes to the cache, or stays
 * in memory if it cannot. Only a reader tries again after a failure, so a hint can never fail a query.
 *
 * In a node's task, the node's disk takes the place of the cache, and its peers are asked before the mirrors. */
#include <stdlib.h>
#include <string.h>

#include "base/background.h"
#include "base/process.h"
#include "store/backend.h"
#include "store/remote/mirrors.h"
#include "store/remote/peers.h"
#include "store/remote/pieces.h"

enum {
    UNSTORED_BYTES = 32 << 20,
    GAP_BYTES = 16 << 10, /* fetching this much that is not wanted is cheaper than another request */
};

typedef struct remote {
    ort_store store;
    char *locations; /* as they were given; NULL over a local store */
    unsigned flags;
    atomic_uint forks; /* ort_fork_count() in the process that owns what follows */
    ort_mirrors mirrors;
    ort_peers peers;
    ort_cache cache;
    bool is_uncached;
    ort_background storing;
    pthread_mutex_t lock; /* over what follows */
    pthread_cond_t settled, arrived;
    ort_pieces pieces;
    bool is_closing;
} remote;

/* Resets all the state but the ort_store itself. */
static void reset(remote *self) {
    memset(&self->mirrors, 0, sizeof *self - offsetof(remote, mirrors));
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->settled = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    self->arrived = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    self->is_uncached = self->flags & (ORTHANT_STORE_UNCACHED | ORTHANT_STORE_COLLECTION);
    self->cache.folder = -1;
    self->pieces.cache = &self->cache;
    self->pieces.task = self->is_uncached ? NULL : ort_disk_task_join();
    self->mirrors.counter = &self->store;
}

static ort_status store_pieces(void *context, ort_error *err);

static ort_status open_cache(remote *self, ort_error *err) {
    ORTHANT_TRY(ort_cache_open(&self->cache, !self->is_uncached && !self->pieces.task, err));
    if (self->cache.folder < 0 && !self->pieces.task) return ORTHANT_OK;
    return ort_background_start(&self->storing, store_pieces, self, err);
}

static bool is_inherited(const remote *self) { return self->locations && self->forks != ort_fork_count(); }

/* A forked child has none of the store's threads, and must not use its parent's connections. It leaves all that as it
 * is, and opens its own. */
static ort_status reopen_if_inherited(remote *self, ort_error *err) {
    static pthread_mutex_t reopening = PTHREAD_MUTEX_INITIALIZER;
    if (!is_inherited(self)) return ORTHANT_OK;
    ort_status status = ORTHANT_OK;
    pthread_mutex_lock(&reopening);
    if (is_inherited(self)) {
        reset(self);
        status = ort_mirrors_open(&self->mirrors, self->locations, self->flags, err);
        if (status == ORTHANT_OK) status = open_cache(self, err);
        if (status == ORTHANT_OK) self->forks = ort_fork_count();
    }
    pthread_mutex_unlock(&reopening);
    return status;
}

static ort_status call(ort_store *store, ort_store_call what, ort_error *err) {
    ORTHANT_TRY(reopen_if_inherited((remote *)store, err));
    return ort_mirrors_call(&((remote *)store)->mirrors, &what, err);
}

static bool is_missing(ort_piece *piece) { return !ort_piece_is_held(piece); }

static void count_traffic(remote *self, ort_source_of_bytes source, uint64_t bytes) {
    if (self->pieces.task) ort_disk_task_count(self->pieces.task, source, bytes);
}

/* Claims a piece for fetching, unless it is already held. Call it with the lock. */
static bool claim(remote *self, ort_piece *piece) {
    if (!is_missing(piece) || !ort_piece_claim(piece)) return false;
    if (self->pieces.task) ort_peers_open(&self->peers, ort_disk_task_work(self->pieces.task));
    return piece->was_fetched = true;
}

/* Ends a fetch, or the storing after one. A small cache might lose a piece before it is read, so then memory keeps it
 * too. With the lock. */
static void settle(remote *self, ort_piece *piece, bool fetched, bool stored) {
    piece->is_fetching = piece->is_storing = false;
    piece->is_on_disk = piece->is_pinned = stored;
    bool may_be_lost = !self->pieces.task && self->cache.most_bytes < (uint64_t)2 * ORTHANT_RESIDENT_BYTES;
    if (fetched && (!stored || may_be_lost)) ort_piece_make_resident(piece);
    else ort_piece_release(piece);
    pthread_cond_broadcast(&self->settled);
}

/* Writing to the cache takes as long as receiving does, so it has a thread of its own. */
static ort_status store_pieces(void *context, ort_error *err) {
    (void)err;
    remote *self = context;
    pthread_mutex_lock(&self->lock);
    for (ort_piece *piece; (piece = ort_pieces_dequeue(&self->pieces, ORTHANT_TO_STORE)) || !self->is_closing;) {
        if (!piece) {
            pthread_cond_wait(&self->arrived, &self->lock);
            continue;
        }
        pthread_mutex_unlock(&self->lock);
        bool stored = ort_piece_store(piece);
        pthread_mutex_lock(&self->lock);
        settle(self, piece, true, stored);
    }
    pthread_mutex_unlock(&self->lock);
    return ORTHANT_OK;
}

/* Hands a fetched piece to the storing thread, and waits if too many bytes are queued for the cache. */
static void end_fetch(remote *self, ort_piece *piece, bool fetched, bool try_again) {
    pthread_mutex_lock(&self->lock);
    if (fetched && self->storing.running) {
        piece->is_fetching = false;
        piece->is_storing = true;
        ort_piece_enqueue(piece, ORTHANT_TO_STORE);
        pthread_cond_signal(&self->arrived);
        pthread_cond_broadcast(&self->settled);
    } else {
        settle(self, piece, fetched, false);
    }
    if (try_again) ort_piece_enqueue(piece, ORTHANT_TO_START);
    while (self->pieces.queues[ORTHANT_TO_STORE].bytes > UNSTORED_BYTES) pthread_cond_wait(&self->settled, &self->lock);
    pthread_mutex_unlock(&self->lock);
}

static remote *owner_of(const ort_piece *piece) { return (remote *)((char *)piece->table - offsetof(remote, pieces)); }

static void count_fetch(remote *self, ort_source_of_bytes source, const ort_piece *piece) {
    self->store.bytes_fetched += piece->extent.size;
    count_traffic(self, source, piece->extent.size);
}

static void end_background_read(void *context, ort_status status) {
    ort_piece *piece = context;
    remote *self = owner_of(piece);
    if (status == ORTHANT_OK) count_fetch(self, ORTHANT_FROM_ORIGIN, piece);
    else ort_mirrors_pass_over(&self->mirrors, piece->mirror);
    end_fetch(self, piece, status == ORTHANT_OK,
              status != ORTHANT_OK && (status == ORTHANT_UNAVAILABLE || self->store.has_mirrors));
}

static ort_range whole(const ort_piece *piece) {
    return (ort_range){piece->extent.offset, piece->extent.size, piece->bytes};
}

static void start(remote *self, ort_piece *piece);

static void end_peer_read(void *context, ort_status status) {
    ort_piece *piece = context;
    remote *self = owner_of(piece);
    if (status == ORTHANT_OK) count_fetch(self, ORTHANT_FROM_PEER, piece);
    else ort_peers_pass_over(&self->peers, &piece->peer, status);
    if (status == ORTHANT_OK || status == ORTHANT_INTERRUPTED) end_fetch(self, piece, status == ORTHANT_OK, false);
    else start(self, piece);
}

/* The piece is claimed. If nobody can read it in the background, it is left to its first reader. */
static void start(remote *self, ort_piece *piece) {
    ort_store *peer = ort_peers_next(&self->peers, &piece->peer);
    ort_store *server = peer ? peer : self->mirrors.stores[piece->mirror = self->mirrors.preferred];
    if (!server->calls->start_read) {
        end_fetch(self, piece, false, false);
        return;
    }
    self->store.requests++;
    server->calls->start_read(server, piece->key, whole(piece), peer ? end_peer_read : end_background_read, piece);
}

/* Takes the queue as it is now, so that a read that fails at once is not started again and again. */
static void start_wanted(remote *self) {
    bool has_peers = self->pieces.task && ort_disk_task_work(self->pieces.task)->peer_count;
    bool can_start = has_peers || self->mirrors.stores[self->mirrors.preferred]->calls->start_read;
    pthread_mutex_lock(&self->lock);
    uint64_t count = self->pieces.queues[ORTHANT_TO_START].count;
    for (ort_piece *piece; count-- && (piece = ort_pieces_dequeue(&self->pieces, ORTHANT_TO_START));) {
        if (!can_start || !claim(self, piece)) continue;
        pthread_mutex_unlock(&self->lock);
        start(self, piece);
        pthread_mutex_lock(&self->lock);
    }
    pthread_mutex_unlock(&self->lock);
}

/* Adds a piece for `start` up to `end`, or stretches `*open`, the last that this hint added. Gives where that ends. */
static uint64_t cover(remote *self, ort_blob_pieces *blob, uint64_t start, uint64_t end, ort_piece **open) {
    uint64_t limit;
    ort_piece *found = ort_pieces_find(blob, start, &limit);
    if (found) {
        if (is_missing(found)) ort_piece_enqueue(found, ORTHANT_TO_START);
        return ort_piece_end(found);
    }
    end = ORTHANT_MIN(end, ORTHANT_MIN(limit, start + ORTHANT_PIECE_BYTES));
    if (*open) ort_pieces_find(blob, (*open)->extent.offset, &limit);
    if (*open && limit > start && start - ort_piece_end(*open) <= GAP_BYTES &&
        end - (*open)->extent.offset <= ORTHANT_PIECE_BYTES)
        ort_piece_stretch(*open, end);
    else if ((*open = ort_pieces_add(&self->pieces, blob, (ort_extent){start, end - start})))
        ort_piece_enqueue(*open, ORTHANT_TO_START);
    return end;
}

static void prefetch(ort_store *store, const char *key, const ort_range *ranges, size_t count) {
    remote *self = (remote *)store;
    if (is_inherited(self) && reopen_if_inherited(self, &(ort_error){0}) != ORTHANT_OK) return;
    pthread_mutex_lock(&self->lock);
    ort_blob_pieces *blob = ort_pieces_of(&self->pieces, key);
    ort_piece *open = NULL;
    for (const ort_range *range = ranges; blob && range < ranges + count; range++)
        for (uint64_t at = range->offset, end = at + range->size; at < end;) at = cover(self, blob, at, end, &open);
    pthread_mutex_unlock(&self->lock);
    start_wanted(self);
}

static void copy_out(const ort_piece *piece, ort_range part) {
    memcpy(part.into, piece->bytes + (part.offset - piece->extent.offset), part.size);
}

static ort_status read_origin(remote *self, const char *key, ort_range range, const unsigned *mirror, ort_error *err) {
    ORTHANT_TRY(call(&self->store, (ort_store_call){ORTHANT_CALL_GET_RANGE, key, range, .first_mirror = mirror}, err));
    count_traffic(self, ORTHANT_FROM_ORIGIN, range.size);
    return ORTHANT_OK;
}

/* The piece is claimed. Once the server answers again, those that failed in the background start anew. */
static ort_status fetch(remote *self, ort_piece *piece, ort_range part, ort_error *err) {
    bool from_peer = ort_peers_read(&self->peers, &piece->peer, piece->key, whole(piece));
    self->store.requests += from_peer;
    if (from_peer) count_fetch(self, ORTHANT_FROM_PEER, piece);
    ort_status status = from_peer ? ORTHANT_OK : read_origin(self, piece->key, whole(piece), NULL, err);
    if (status == ORTHANT_OK) copy_out(piece, part);
    end_fetch(self, piece, status == ORTHANT_OK, false);
    if (status == ORTHANT_OK) start_wanted(self);
    return status;
}

/* Called with the lock, which it releases. */
static ort_status read_piece(remote *self, ort_piece *piece, ort_range part, ort_error *err) {
    for (;;) {
        while (piece->is_fetching) pthread_cond_wait(&self->settled, &self->lock);
        bool claimed = claim(self, piece), in_memory = !claimed && piece->bytes, on_disk = piece->is_on_disk;
        bool was_held = !piece->was_fetched;
        if (in_memory) copy_out(piece, part);
        pthread_mutex_unlock(&self->lock);
        if (claimed) return fetch(self, piece, part, err);
        if (in_memory || (on_disk && ort_piece_load(piece, part))) {
            if (was_held) count_traffic(self, ORTHANT_FROM_DISK, part.size);
            return ORTHANT_OK;
        }
        if (!on_disk) return ort_no_memory(err);
        pthread_mutex_lock(&self->lock);
        piece->is_on_disk = false;
    }
}

/* Reads as much of the start of `*part` as lies in one piece, and cuts it to that. */
static ort_status read_start(remote *self, const char *key, ort_range *part, ort_error *err) {
    uint64_t limit;
    pthread_mutex_lock(&self->lock);
    bool keeps_nothing = self->is_uncached && !self->pieces.blobs;
    ort_blob_pieces *blob = keeps_nothing ? NULL : ort_pieces_of(&self->pieces, key);
    ort_piece *piece = blob ? ort_pieces_find(blob, part->offset, &limit) : NULL;
    if (blob) part->size = ORTHANT_MIN(part->size, (piece ? ort_piece_end(piece) : limit) - part->offset);
    if (blob && !piece && !self->is_uncached)
        piece = ort_pieces_add(&self->pieces, blob, (ort_extent){part->offset, part->size});
    if (piece) return read_piece(self, piece, *part, err);
    pthread_mutex_unlock(&self->lock);
    return read_origin(self, key, *part, NULL, err);
}

static ort_status get_ranges(ort_store *store, const char *key, const ort_range *ranges, size_t count, ort_error *err) {
    ORTHANT_TRY(reopen_if_inherited((remote *)store, err));
    for (const ort_range *range = ranges; range < ranges + count; range++) {
        for (uint64_t done = 0; done < range->size;) {
            ort_range part = {range->offset + done, range->size - done, (char *)range->into + done};
            ORTHANT_TRY(read_start((remote *)store, key, &part, err));
            done += part.size;
        }
    }
    return ORTHANT_OK;
}

static bool holds(ort_store *store, const char *key, ort_range range) {
    remote *self = (remote *)store;
    if (is_inherited(self) && reopen_if_inherited(self, &(ort_error){0}) != ORTHANT_OK) return false;
    uint64_t at = range.offset, end = at + range.size, unused;
    pthread_mutex_lock(&self->lock);
    ort_blob_pieces *blob = ort_pieces_of(&self->pieces, key);
    for (ort_piece *piece; blob && at < end && (piece = ort_pieces_find(blob, at, &unused)) && !is_missing(piece);)
        at = ort_piece_end(piece);
    pthread_mutex_unlock(&self->lock);
    return at >= end;
}

static void forget(remote *self, const char *key, ort_range range) {
    pthread_mutex_lock(&self->lock);
    ort_blob_pieces *blob = ort_pieces_of(&self->pieces, key);
    for (uint64_t at = range.offset; blob && at < range.offset + range.size;) {
        ort_piece *piece = ort_pieces_find(blob, at, &at);
        if (piece) at = ort_piece_end(piece);
        if (!piece) continue;
        while (piece->is_fetching || piece->is_storing) pthread_cond_wait(&self->settled, &self->lock);
        piece->peer = piece->was_fetched ? ORTHANT_MAX_PEERS : 0; /* a peer may have given the wrong bytes */
        ort_piece_discard(piece);
    }
    pthread_mutex_unlock(&self->lock);
}

/* Without the cache, the wrong bytes were the store's own, and whoever asked for that wants to know. The attempt
 * chooses the mirror, since other threads move the preference meanwhile. A node first fetches the whole piece anew, so
 * that its disk is healed. */
static bool read_again(ort_store *store, const char *key, ort_range range, unsigned attempt) {
    remote *self = (remote *)store;
    if (self->pieces.task && !attempt--) {
        forget(self, key, range);
        return get_ranges(store, key, &range, 1, &(ort_error){0}) == ORTHANT_OK;
    }
    if (attempt >= self->mirrors.count || (self->is_uncached && !store->has_mirrors)) return false;
    if (!attempt) forget(self, key, range);
    self->mirrors.preferred = attempt;
    return read_origin(self, key, range, &attempt, &(ort_error){0}) == ORTHANT_OK;
}

static ort_status get(ort_store *store, const char *key, ort_buffer *out, ort_error *err) {
    return call(store, (ort_store_call){ORTHANT_CALL_GET, key, .bytes = out}, err);
}

static ort_status get_size(ort_store *store, const char *key, uint64_t *size, ort_error *err) {
    return call(store, (ort_store_call){ORTHANT_CALL_GET_SIZE, key, .size = size}, err);
}

static ort_status put(ort_store *store, const char *key, const ort_part *parts, size_t count, ort_error *err) {
    return call(store, (ort_store_call){ORTHANT_CALL_PUT, key, .parts = parts, .part_count = count}, err);
}

static ort_status swap(ort_store *store, const char *key, ort_part expected, ort_part replacement, ort_error *err) {
    return call(store, (ort_store_call){ORTHANT_CALL_SWAP, key, .parts = (ort_part[]){expected, replacement}}, err);
}

static ort_status list(ort_store *store, ort_key_visitor visit, void *context, ort_error *err) {
    ort_listing listing = {0};
    ort_status status = call(store, (ort_store_call){ORTHANT_CALL_LIST, .listing = &listing}, err);
    for (size_t i = 0; status == ORTHANT_OK && i < listing.count && visit(context, &listing.items[i]);) i++;
    ort_listing_free(&listing);
    return status;
}

static ort_status remove_key(ort_store *store, const char *key, ort_error *err) {
    return call(store, (ort_store_call){ORTHANT_CALL_REMOVE, key}, err);
}

static void close_remote(ort_store *store) {
    remote *self = (remote *)store;
    if (is_inherited(self)) {
        ort_open_files_close(&self->cache);
        reset(self);
    }
    free(self->locations);
    ort_peers_close(&self->peers);
    ort_mirrors_close(&self->mirrors);
    pthread_mutex_lock(&self->lock);
    self->is_closing = true;
    pthread_cond_signal(&self->arrived);
    pthread_mutex_unlock(&self->lock);
    ort_background_abandon(&self->storing);
    ort_pieces_free(&self->pieces);
    ort_cache_close(&self->cache);
    ort_disk_task_leave(self->pieces.task);
}

static remote *make(unsigned flags) {
    static const ort_store_calls calls = {get_ranges,
                                          get,
                                          get_size,
                                          put,
                                          swap,
                                          list,
                                          remove_key,
                                          close_remote,
                                          .prefetch = prefetch,
                                          .read_again = read_again,
                                          .holds = holds};
    remote *self = ort_store_make(sizeof *self, &calls, "");
    if (!self) return NULL;
    self->flags = flags;
    self->forks = ort_fork_count();
    reset(self);
    return self;
}

/* Finishes opening the store, once its mirrors are open. */
static ort_status set_up(remote *self, ort_error *err) {
    ORTHANT_TRY(open_cache(self, err));
    self->store.has_mirrors = self->mirrors.count > 1;
    self->store.is_read_only = self->store.has_mirrors || !self->mirrors.stores[0]->calls->put;
    free(self->store.location);
    return (self->store.location = strdup((const char *)self->mirrors.shown.bytes)) ? ORTHANT_OK : ort_no_memory(err);
}

ort_status ort_remote_open(const char *locations, unsigned flags, ort_store **out, ort_error *err) {
    remote *self = make(flags);
    if (!self) return ort_no_memory(err);
    ort_status status = (self->locations = strdup(locations)) ? ort_mirrors_open(&self->mirrors, locations, flags, err)
                                                              : ort_no_memory(err);
    return ort_store_opened(&self->store, status == ORTHANT_OK ? set_up(self, err) : status, out);
}

ort_status ort_remote_open_over(ort_store *origin, ort_store **out, ort_error *err) {
    remote *self = make(0);
    if (!self) return ort_store_opened(origin, ort_no_memory(err), out);
    ort_status status = ort_mirrors_adopt(&self->mirrors, origin, err);
    return ort_store_opened(&self->store, status == ORTHANT_OK ? set_up(self, err) : status, out);
}
