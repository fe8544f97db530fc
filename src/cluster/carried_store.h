/* carried_store.h: serialises a small dataset that the nodes cannot reach, so that it can be sent with a job. */
#pragma once

#include "store/store.h"

ORTHANT_MUST_USE ort_status ort_carried_store_write(ort_store *store, ort_buffer *out, ort_error *err);
/* Opens a read-only store over a copy of the bytes that ort_carried_store_write produced. */
ORTHANT_MUST_USE ort_status ort_carried_store_open(ort_cursor bytes, ort_store **out, ort_error *err);
