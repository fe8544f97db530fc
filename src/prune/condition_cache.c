/* The cache has one key for all of this. A condition on a dataset is one range of it, at an offset that is a hash of
 * both: its pages in the order of their codes, and then a checksum. Queries that remember at once may leave several.
 *
 * Conditions that differ only in their data share an offset: those on other coordinates, joins or versions. So a code
 * has several pages, the newest first. */
#include "prune/condition_cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/sort.h"
#include "prune/confine.h"
#include "prune/fingerprint.h"
#include "store/remote/cache.h"

enum { MOST_PAGES_TO_A_CODE = 32 };

static const char key[] = "0000000000000000.index";

typedef struct page {
    uint64_t code, fingerprint;
    uint64_t empty; /* a bit for each leaf */
} page;

typedef struct memory {
    const ort_program *program;
    ort_findings *findings;
    ort_cache cache;
    uint64_t dataset; /* a hash of its location */
    ort_fingerprinter *prints;
    ort_buffer held;         /* ort_extent */
    ort_buffer pages, spare; /* of one condition */
    ort_buffer others;       /* the pages at its offset that do not hold for it */
} memory;

static ort_status start(memory *m, const ort_store *store, ort_error *err) {
    ort_absolute_location location = ort_store_absolute(store);
    m->dataset = ort_hash_bytes(location.text, strlen(location.text));
    return (m->prints = ort_fingerprinter_open(m->program)) ? ORTHANT_OK : ort_no_memory(err);
}

static void end(memory *m) {
    ort_cache_close(&m->cache);
    ort_fingerprinter_close(m->prints);
    ort_buffer_free(&m->held);
    ort_buffer_free(&m->pages);
    ort_buffer_free(&m->spare);
    ort_buffer_free(&m->others);
}

static uint64_t offset_of(const memory *m, const ort_node *node) {
    return ort_hash_mix(m->dataset, ort_fingerprint_plan(m->prints, node, NULL)) >> 1;
}

static size_t held_count(const memory *m) { return m->held.size / sizeof(ort_extent); }
static ort_extent held_at(const memory *m, size_t i) { return ((const ort_extent *)m->held.bytes)[i]; }
static size_t page_count(const memory *m) { return m->pages.size / sizeof(page); }
static page *pages_of(const memory *m) { return (page *)m->pages.bytes; }

/* Adds nothing if it is gone or damaged. */
static void load(memory *m, ort_extent held) {
    uint64_t checksum, size = held.size - sizeof checksum;
    if (held.size % sizeof(page) != sizeof checksum) return;
    uint8_t *bytes = ort_buffer_reset(&m->spare, held.size);
    if (!bytes || !ort_cache_read(&m->cache, key, held, (ort_range){held.offset, held.size, bytes})) return;
    memcpy(&checksum, bytes + size, sizeof checksum);
    if (checksum == ort_hash_bytes(bytes, size)) ort_buffer_add(&m->pages, bytes, size);
}

/* Parts them into those that hold, and the others. */
static ort_status load_pages(memory *m, const ort_node *node, ort_error *err) {
    uint64_t offset = offset_of(m, node), now = 0, code = UINT64_MAX;
    m->pages.size = m->others.size = 0;
    for (size_t i = 0; i < held_count(m); i++)
        if (held_at(m, i).offset == offset) load(m, held_at(m, i));
    size_t kept = 0;
    for (const page *old = pages_of(m); old < pages_of(m) + page_count(m); old++) {
        if (old->code != code) ORTHANT_TRY(ort_fingerprint_page(m->prints, node, code = old->code, &now, err));
        if (now == old->fingerprint) pages_of(m)[kept++] = *old;
        else ort_buffer_add(&m->others, old, sizeof *old);
    }
    m->pages.size = kept * sizeof(page);
    return ort_buffer_status(&m->pages, err);
}

static ort_status sort_pages(memory *m, ort_error *err) {
    bool sorted = !m->pages.failed && ort_sort_records(&m->pages, &m->spare, sizeof(page) / sizeof(uint64_t), 0);
    return sorted ? ORTHANT_OK : ort_no_memory(err);
}

static ort_status unite_pages(memory *m, ort_error *err) {
    ORTHANT_TRY(sort_pages(m, err));
    page *all = pages_of(m);
    size_t kept = 0;
    for (size_t i = 0; i < page_count(m); i++)
        if (kept && all[kept - 1].code == all[i].code) all[kept - 1].empty |= all[i].empty;
        else all[kept++] = all[i];
    m->pages.size = kept * sizeof(page);
    return ORTHANT_OK;
}

static ort_status apply_condition(memory *m, const ort_node *domain, const ort_node *node, ort_error *err) {
    if (!ort_is_memorable(domain, node)) return ORTHANT_OK;
    ORTHANT_TRY(load_pages(m, node, err));
    if (!page_count(m)) return ORTHANT_OK;
    ORTHANT_TRY(unite_pages(m, err));
    ort_buffer *runs = &m->spare, *notes = &m->findings->notes;
    uint64_t next = 0, count = 0;
    runs->size = 0;
    for (const page *known = pages_of(m); known < pages_of(m) + page_count(m); known++) {
        for (uint64_t left = known->empty; left; left &= left - 1, count++) {
            uint64_t code = known->code + (unsigned)__builtin_ctzll(left);
            ort_leaf_runs_add(runs, next, code);
            next = code + 1;
        }
    }
    ort_leaf_runs_add(runs, next, UINT64_MAX);
    ort_buffer_print(notes, "remembered: v%u is %s in %" PRIu64 " leaves", node->slot,
                     node->type == ORTHANT_BOOL ? "false" : "no fault", count);
    ort_buffer_add_byte(notes, 0);
    return ort_confine(m->program, m->findings, node, runs, err);
}

static ort_status apply_conditions(memory *m, const ort_store *store, ort_error *err) {
    const ort_program *program = m->program;
    ORTHANT_TRY(start(m, store, err));
    for (ort_node **node = program->nodes; node < program->nodes + program->node_count; node++)
        if ((*node)->op == ORTHANT_FILTER) ORTHANT_TRY(apply_condition(m, (*node)->domain, (*node)->args[0], err));
    for (const ort_check *check = program->checks; check < program->checks + program->check_count; check++)
        ORTHANT_TRY(apply_condition(m, check->domain, check->fault, err));
    return ORTHANT_OK;
}

ort_status ort_condition_cache_apply(const ort_program *program, ort_findings *findings, const ort_store *store,
                                     ort_error *err) {
    memory m = {program, findings};
    ort_cache_open_if_there(&m.cache);
    ort_cache_list(&m.cache, key, &m.held);
    ort_status status = held_count(&m) ? apply_conditions(&m, store, err) : ORTHANT_OK;
    end(&m);
    return status;
}

static bool store_pages(memory *m, uint64_t offset) {
    ort_buffer *pages = &m->pages;
    ort_buffer_add_u64(pages, ort_hash_bytes(pages->bytes, pages->size));
    if (pages->failed || !ort_cache_add(&m->cache, key, (ort_extent){offset, pages->size}, pages->bytes)) return false;
    for (size_t i = 0; i < held_count(m); i++)
        if (held_at(m, i).offset == offset && held_at(m, i).size != pages->size)
            ort_cache_remove(&m->cache, key, held_at(m, i));
    return true;
}

static ort_status take_others_back(memory *m, ort_error *err) {
    if (m->others.size) ort_buffer_add(&m->pages, m->others.bytes, m->others.size);
    ORTHANT_TRY(sort_pages(m, err));
    page *all = pages_of(m);
    size_t kept = 0;
    for (size_t i = 0; i < page_count(m); i++)
        if (kept < MOST_PAGES_TO_A_CODE || all[kept - MOST_PAGES_TO_A_CODE].code != all[i].code) all[kept++] = all[i];
    m->pages.size = kept * sizeof(page);
    return ORTHANT_OK;
}

/* The empty leaves are of one node, and in order. */
static ort_status add_empty_leaves(memory *m, const ort_empty_leaf *empty_leaf, const ort_empty_leaf *last, bool *kept,
                                   ort_error *err) {
    const ort_node *node = m->program->nodes[empty_leaf->slot];
    ORTHANT_TRY(load_pages(m, node, err));
    while (empty_leaf <= last) {
        page fresh = {empty_leaf->code - empty_leaf->code % ORTHANT_PAGE_ENTRIES};
        for (; empty_leaf <= last && empty_leaf->code - fresh.code < ORTHANT_PAGE_ENTRIES; empty_leaf++)
            fresh.empty |= (uint64_t)1 << (empty_leaf->code - fresh.code);
        ORTHANT_TRY(ort_fingerprint_page(m->prints, node, fresh.code, &fresh.fingerprint, err));
        ort_buffer_add(&m->pages, &fresh, sizeof fresh);
    }
    ORTHANT_TRY(unite_pages(m, err));
    ORTHANT_TRY(take_others_back(m, err));
    *kept &= store_pages(m, offset_of(m, node));
    return ORTHANT_OK;
}

static ort_status remember(memory *m, const ort_store *store, ort_buffer *empty_leaves, bool *kept, ort_error *err) {
    enum { SLOT, CODE, WORDS };
    ORTHANT_TRY(ort_cache_open(&m->cache, true, err));
    ort_cache_list(&m->cache, key, &m->held);
    ORTHANT_TRY(start(m, store, err));
    ort_buffer spare = {.budget = empty_leaves->budget};
    bool sorted = !empty_leaves->failed && ort_sort_records(empty_leaves, &spare, WORDS, CODE) &&
                  ort_sort_records(empty_leaves, &spare, WORDS, SLOT);
    ort_buffer_free(&spare);
    if (!sorted) return ort_no_memory(err);
    const ort_empty_leaf *all = (const ort_empty_leaf *)empty_leaves->bytes;
    for (size_t first = 0, last = 0, count = empty_leaves->size / sizeof *all; first < count; first = ++last) {
        while (last + 1 < count && all[last + 1].slot == all[first].slot) last++;
        ORTHANT_TRY(add_empty_leaves(m, all + first, all + last, kept, err));
    }
    return ORTHANT_OK;
}

ort_status ort_remember(const ort_program *program, const ort_store *store, ort_buffer *empty_leaves, bool *kept,
                        ort_error *err) {
    memory m = {program};
    *kept = true;
    ort_status status = remember(&m, store, empty_leaves, kept, err);
    end(&m);
    return status;
}
