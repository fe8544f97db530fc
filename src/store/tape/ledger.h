/* ledger.h: lets the jobs that read one tape archive share recalls, through the file ".recalls" in its folder.
 *
 * Each pack has a slot in that file, with the id of the stage (recall) request for it. A job that needs the pack holds
 * a shared lock on the slot, which the kernel drops if the job dies. So a second job joins the request, and the last to
 * finish releases the pack. Use slots only between ort_ledger_enter and ort_ledger_leave, which lock the ledger.
 *
 * A ledger whose `fd` is -1 sees no other job and stores nothing. */
#pragma once

#include "store/tape/catalogue.h"
#include "store/tape/driver.h"

typedef struct ort_ledger {
    int fd;
} ort_ledger;

/* Creates the ledger's file, writable by every reader of the archive. The archive's writer calls this. */
ORTHANT_MUST_USE ort_status ort_ledger_create(const char *folder, ort_error *err);
ORTHANT_MUST_USE ort_status ort_ledger_open(const char *folder, ort_ledger *out, ort_error *err);
void ort_ledger_close(ort_ledger *ledger);

ORTHANT_MUST_USE ort_status ort_ledger_enter(const ort_ledger *ledger, ort_error *err);
void ort_ledger_leave(const ort_ledger *ledger);

typedef struct ort_ledger_slot {
    ort_stage_id id;
    bool has_arrived;
} ort_ledger_slot;

/* Take or drop this job's lock on the pack's slot. Both return whether another job also needs the pack. */
bool ort_ledger_claim(const ort_ledger *ledger, const ort_archived_pack *pack);
bool ort_ledger_give_up(const ort_ledger *ledger, const ort_archived_pack *pack);
/* Reads the pack's slot. Returns a zeroed slot if it is unwritten, damaged or belongs to another pack. */
ort_ledger_slot ort_ledger_read(const ort_ledger *ledger, const ort_archived_pack *pack);
/* Writes the pack's slot. Errors are ignored, since a lost slot costs at worst a second recall. */
void ort_ledger_write(const ort_ledger *ledger, const ort_archived_pack *pack, const ort_ledger_slot *slot);
