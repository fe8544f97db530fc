/* sealed.h: checksummed ("sealed") bytes, used for all that a cluster stores or sends back. A blob in the state store
 * ends with the journal's version and the checksum. A record is such a blob of JSON, changed by compare-and-swap. */
#pragma once

#include <jansson.h>

#include "store/store.h"

/* The format version of all that a cluster stores, including requests and outcomes: see docs/reference/format.md. */
enum { ORTHANT_JOURNAL_VERSION = 1 };

void ort_seal(ort_buffer *bytes);
/* Removes the checksum from the end of `bytes`. Returns false if it does not match. */
bool ort_unseal(ort_cursor *bytes);

/* Reads and checks a sealed blob into `room`, where `contents` then points. Only damage gives ORTHANT_CORRUPT. */
ORTHANT_MUST_USE ort_status ort_sealed_load(ort_store *store, const char *key, ort_buffer *room, ort_cursor *contents,
                                            ort_error *err);
/* Appends the journal's version and a checksum to `bytes`, and stores them under `key`. */
ORTHANT_MUST_USE ort_status ort_sealed_put(ort_store *store, const char *key, ort_buffer *bytes, ort_error *err);
ort_status ort_sealed_damaged(const ort_store *store, const char *key, ort_error *err);

/* A JSON record, and its bytes as last loaded or stored. A zeroed struct is a record that is not stored yet. */
typedef struct ort_record {
    json_t *fields;
    ort_buffer stored;
} ort_record;

/* Loads a record. If there is none, it succeeds and leaves `fields` NULL. */
ORTHANT_MUST_USE ort_status ort_record_load(ort_store *store, const char *key, ort_record *record, ort_error *err);
/* Stores the record's fields. Returns ORTHANT_CONFLICT if the blob has changed since it was last loaded or stored. */
ORTHANT_MUST_USE ort_status ort_record_swap(ort_store *store, const char *key, ort_record *record, ort_error *err);
void ort_record_free(ort_record *record);

/* Return the string or the integer under `key` in a JSON object, or "" and 0 if there is none. */
const char *ort_text_in(const json_t *object, const char *key);
uint64_t ort_count_in(const json_t *object, const char *key);
