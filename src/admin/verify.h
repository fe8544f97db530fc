/* verify.h: reads everything that some versions of a dataset refer to, and checks it against its checksums. */
#pragma once

#include "dataset/reach.h"

/* The state of a check. Set `on_damage`, `context`, `trusted` and `scope`, and leave the rest zero. */
typedef struct ort_verifier {
    /* Reports damage, once for each affected column in each object. Return ORTHANT_OK to continue. */
    ort_status (*on_damage)(void *context, const ort_reachable *place, const ort_ref *piece, ort_status status,
                            ort_error *why);
    void *context;
    const ort_reachable *trusted; /* chunks in the objects that this has reached are skipped; may be NULL */
    enum { ORTHANT_VERIFY_ALL, ORTHANT_VERIFY_DISK, ORTHANT_VERIFY_TAPE } scope;

    ort_reachable reach;
    ort_hashset reported, damaged_objects, lost_packs;
    ort_buffer bytes, unread;
} ort_verifier;

/* Checks the versions from that of `manifest` back to `oldest`. Damage fails the call only if `on_damage` does. */
ORTHANT_MUST_USE ort_status ort_verifier_run(ort_verifier *verifier, ort_store *store, const ort_ref *manifest,
                                             uint64_t oldest, ort_error *err);
void ort_verifier_free(ort_verifier *verifier);

/* Checks every version, or only the one that `location` names, and prints a line for each fault or one for success.
 * Packs on tape are read only if `recalls` is set; otherwise it just checks that they are there. */
ORTHANT_MUST_USE ort_status ort_verify(const char *location, bool recalls, FILE *file, ort_error *err);
