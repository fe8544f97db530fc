/* verify.h: reading all that some versions refer to, to check it against its checksums. */
#pragma once

#include "dataset/reach.h"

/* Set the first four members and leave the rest zero. */
typedef struct ort_verifier {
    /* Called once for each column that has lost something in an object. Gives ORTHANT_OK to go on. */
    ort_status (*on_damage)(void *context, const ort_reachable *place, const ort_ref *piece, ort_status status,
                            ort_error *why);
    void *context;
    const ort_reachable *trusted; /* chunks in its objects are not read; may be NULL */
    enum { ORTHANT_VERIFY_ALL, ORTHANT_VERIFY_DISK, ORTHANT_VERIFY_TAPE } scope;

    ort_reachable reach;
    ort_hashset reported, damaged_objects, lost_packs;
    ort_buffer bytes, unread;
} ort_verifier;

/* The versions from that of `manifest` back to `oldest`. Damage is no failure, unless `on_damage` makes it one. */
ORTHANT_MUST_USE ort_status ort_verifier_run(ort_verifier *verifier, ort_store *store, const ort_ref *manifest,
                                             uint64_t oldest, ort_error *err);
void ort_verifier_free(ort_verifier *verifier);

/* Every version, or the one that `location` names. Writes a line for each fault, or one that says that there is none.
 * Unless it `recalls` the packs on tape, it only asks whether they are there. */
ORTHANT_MUST_USE ort_status ort_verify(const char *location, bool recalls, FILE *file, ort_error *err);
