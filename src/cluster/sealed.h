/* sealed.h: bytes that end in their checksum, as all that a cluster stores or sends back does. A blob of STATE has the
 * journal's version before that, and a record is such a blob of JSON, which changes by swaps. */
#pragma once

#include <jansson.h>

#include "store/store.h"

/* It covers requests and outcomes too: see docs/reference/format.md. */
enum { ORTHANT_JOURNAL_VERSION = 1 };

void ort_seal(ort_buffer *bytes);
/* Takes the checksum off the end. False if it is wrong. */
bool ort_unseal(ort_cursor *bytes);

/* Of any size. `contents` lie in `room`. ORTHANT_CORRUPT is for damage alone, and not for another version. */
ORTHANT_MUST_USE ort_status ort_sealed_load(ort_store *store, const char *key, ort_buffer *room, ort_cursor *contents,
                                            ort_error *err);
/* It seals `bytes`. */
ORTHANT_MUST_USE ort_status ort_sealed_put(ort_store *store, const char *key, ort_buffer *bytes, ort_error *err);
ort_status ort_sealed_damaged(const ort_store *store, const char *key, ort_error *err);

/* All zeros is one that is not stored. */
typedef struct ort_record {
    json_t *fields;
    ort_buffer stored;
} ort_record;

/* A record that is not there is left without fields, and is no failure. */
ORTHANT_MUST_USE ort_status ort_record_load(ort_store *store, const char *key, ort_record *record, ort_error *err);
/* Stores the fields, if the store still holds what was loaded or last stored. Else ORTHANT_CONFLICT. */
ORTHANT_MUST_USE ort_status ort_record_swap(ort_store *store, const char *key, ort_record *record, ort_error *err);
void ort_record_free(ort_record *record);

/* "" and 0 if there is none. */
const char *ort_text_in(const json_t *object, const char *key);
uint64_t ort_count_in(const json_t *object, const char *key);
