/* state.h: internals of a tape archive, shared within this folder. Call every function with the archive's lock. */
#pragma once

#include <pthread.h>

#include "store/disk/disk.h"
#include "store/tape/archive.h"
#include "store/tape/ledger.h"
#include "store/tape/recall.h"

typedef enum ort_recall_phase { ORTHANT_NOT_ASKED, ORTHANT_AWAITED, ORTHANT_ARRIVED } ort_recall_phase;

struct ort_taped {
    struct ort_archive *archive;
    ort_archived_pack facts;
    _Atomic ort_recall_phase phase;
    size_t wants;
    ort_stage_id id;   /* the stage (recall) request that will bring this pack */
    unsigned failures; /* failed stage requests since the pack was first wanted */
    bool is_listed;    /* it is in the archive's `active` list */
    bool is_claimed;   /* this job holds its slot in the ledger */
    bool is_counted;   /* it has been counted in the store's `packs_recalled` */
    bool is_guessed;   /* requested as read-ahead for an unplanned read, and not read since */
    ort_buffer hints;  /* ort_range items to prefetch when the pack arrives */
    ort_taped *next;   /* the next in the archive's `packs` list */
};

/* How many packs of one column's family were recalled for unplanned reads, and how many were then read. */
typedef struct ort_family_record {
    uint64_t asked, read;
} ort_family_record;

typedef struct ort_archive {
    ort_store *store;
    ort_catalogue_finder find;
    unsigned flags;
    ort_disk_task *task; /* the cluster task in which the store was opened; may be NULL */

    pthread_mutex_t lock; /* guards the members below */
    ort_ref ref;
    bool is_loaded;
    ort_catalogue catalogue;
    ort_store *front;
    ort_tape_driver *driver;
    ort_ledger ledger;
    ort_arena arena;
    ort_hashset by_object;
    ort_taped *packs;
    ort_buffer active; /* pointers to the packs that are wanted or claimed */
    bool has_done;     /* some active packs are no longer wanted */
    double last_news, next_poll;
    ort_family_record families[ORTHANT_PACK_FAMILIES];
} ort_archive;

/* Finds an object in the catalogue, loading that if necessary. Gives NULL if the object is not archived. */
ORTHANT_MUST_USE ort_status ort_archive_look_up(ort_archive *self, uint64_t object, const ort_archived_pack **out,
                                                ort_error *err);
/* Returns the recall state of an archived pack, creating it on first use. NULL when out of memory. */
ort_taped *ort_archive_pack(ort_archive *self, const ort_archived_pack *facts);

void ort_recall_want(ort_taped *pack);
ORTHANT_MUST_USE ort_status ort_recall_start(ort_archive *self, ort_error *err);
ORTHANT_MUST_USE ort_status ort_recall_poll(ort_archive *self, ort_error *err);
/* Call when a recalled pack cannot be read. If it has gone back to tape, its phase returns to ORTHANT_NOT_ASKED. */
ORTHANT_MUST_USE ort_status ort_recall_check(ort_taped *pack, ort_error *err);
void ort_recall_let_go(ort_archive *self);
