#include "store/remote/mirrors.h"

#include <string.h>
#include <unistd.h>

#include "base/hashset.h"
#include "base/threads.h"
#include "store/backend.h"

/* The pauses add up to between 3 and 6 seconds. */
enum { ROUNDS = 8, FIRST_PAUSE_MILLISECONDS = 50 };

/* Up to the comma before the next scheme. */
static size_t first_location_size(const char *locations) {
    for (const char *comma = locations; (comma = strchr(comma, ',')); comma++)
        if (!strncmp(comma + 1 + strspn(comma + 1, "abcdefghijklmnopqrstuvwxyz0123456789"), "://", strlen("://")))
            return (size_t)(comma - locations);
    return strlen(locations);
}

ort_status ort_mirrors_open(ort_mirrors *mirrors, const char *locations, unsigned flags, ort_error *err) {
    for (size_t size; *locations; locations += size + (locations[size] == ',')) {
        size = first_location_size(locations);
        if (locations[size] && flags & ORTHANT_STORE_WRITE)
            return ort_fail(err, ORTHANT_INVALID, "mirrors are for reading: write to one place, and copy from there");
        if (mirrors->count == ORTHANT_MAX_MIRRORS)
            return ort_fail(err, ORTHANT_INVALID, "the limit is %d mirrors", ORTHANT_MAX_MIRRORS);
        const char *text = ort_arena_text(&mirrors->arena, locations, size);
        if (!text) return ort_no_memory(err);
        ort_url url;
        ORTHANT_TRY(ort_url_parse(text, &mirrors->arena, &url, err));
        ORTHANT_TRY(ort_url_open(&url, flags, &mirrors->stores[mirrors->count], err));
        ort_buffer_print(&mirrors->shown, "%s%s", mirrors->count++ ? "," : "", url.shown);
    }
    return ort_buffer_status(&mirrors->shown, err);
}

ort_status ort_mirrors_adopt(ort_mirrors *mirrors, ort_store *store, ort_error *err) {
    mirrors->stores[mirrors->count++] = store;
    ort_buffer_print(&mirrors->shown, "%s", store->location);
    return ort_buffer_status(&mirrors->shown, err);
}

void ort_mirrors_close(ort_mirrors *mirrors) {
    for (unsigned i = 0; i < mirrors->count; i++) ort_store_close(mirrors->stores[i]);
    ort_buffer_free(&mirrors->shown);
    ort_arena_free(&mirrors->arena);
}

void ort_mirrors_pass_over(ort_mirrors *mirrors, unsigned failed) {
    atomic_compare_exchange_strong(&mirrors->preferred, &failed, (failed + 1) % mirrors->count);
}

static ort_status call_one(ort_store *store, const ort_store_call *call, ort_error *err) {
    const ort_store_calls *calls = store->calls;
    switch (call->kind) {
    case ORTHANT_CALL_GET_RANGE: return calls->get_ranges(store, call->key, &call->range, 1, err);
    case ORTHANT_CALL_GET: return calls->get(store, call->key, call->bytes, err);
    case ORTHANT_CALL_GET_SIZE: return calls->get_size(store, call->key, call->size, err);
    case ORTHANT_CALL_PUT: return calls->put(store, call->key, call->parts, call->part_count, err);
    case ORTHANT_CALL_SWAP: return calls->swap(store, call->key, call->parts[0], call->parts[1], err);
    case ORTHANT_CALL_LIST: return ort_listing_load(store, call->listing, err);
    default: return calls->remove(store, call->key, err);
    }
}

/* A mirror that lacks a blob may only be behind the others, so any failure passes the call on. A server that could not
 * be reached has the last word, since it might have had the answer. */
static ort_status call_each(ort_mirrors *mirrors, const ort_store_call *call, ort_error *err) {
    ort_status verdict = ORTHANT_OK;
    unsigned first = call->first_mirror ? *call->first_mirror : mirrors->preferred;
    for (unsigned i = 0; i < mirrors->count && verdict != ORTHANT_INTERRUPTED; i++) {
        unsigned mirror = (first + i) % mirrors->count;
        ort_error problem;
        ort_status status = call_one(mirrors->stores[mirror], call, &problem);
        mirrors->counter->requests++;
        if (status == ORTHANT_OK) {
            mirrors->counter->bytes_fetched += call->bytes ? call->bytes->size : call->range.size;
            if (i) mirrors->preferred = mirror;
            return status;
        }
        if (!i || status == ORTHANT_UNAVAILABLE || status == ORTHANT_INTERRUPTED) verdict = status, *err = problem;
    }
    return verdict;
}

/* Sleeps a random 50 to 100% of the time, so that clients that failed together do not retry together. */
static ort_status pause_for(unsigned milliseconds, ort_error *err) {
    double start = ort_seconds();
    uint64_t chance = ort_hash_mix((uint64_t)getpid(), (uint64_t)(start * 1e9)) % 1000;
    return ort_sleep_until(start + milliseconds * (0.5e-3 + 0.5e-6 * (double)chance), err);
}

bool ort_should_try_again(ort_status *status, unsigned tries, ort_error *err) {
    if (*status != ORTHANT_UNAVAILABLE) return false;
    if (tries < ROUNDS) return (*status = pause_for(FIRST_PAUSE_MILLISECONDS << (tries - 1), err)) == ORTHANT_OK;
    ort_error_prefix(err, "gave up after %d tries", ROUNDS);
    return false;
}

ort_status ort_mirrors_call(ort_mirrors *mirrors, const ort_store_call *call, ort_error *err) {
    ort_status status;
    unsigned tries = 0;
    do status = call_each(mirrors, call, err);
    while (ort_should_try_again(&status, ++tries, err));
    return status;
}
