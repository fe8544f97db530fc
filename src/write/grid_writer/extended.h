/* extended.h: calls the layout extensions that a program has registered, and checks their answers. */
#pragma once

#include "base/extensions.h"
#include "dataset/dataset.h"

/* Asks a registered scheme for the `splits` of a layout whose other members are already set. */
ORTHANT_MUST_USE ort_status ort_ask_scheme(const ort_extension *scheme, const ort_dimension *dimensions,
                                           const ort_variable_facts *facts, ort_layout *layout, ort_error *err);

ORTHANT_MUST_USE ort_status ort_ask_criterion(const ort_extension *criterion, const char *variable,
                                              const ort_abstract *node, bool *splits, ort_error *err);

/* Replaces `keys`, the layout's codes of `count` leaves under `node`, with the registered location code's. */
ORTHANT_MUST_USE ort_status ort_ask_location_code(const ort_extension *code, const ort_layout *layout,
                                                  const ort_box *node, uint64_t *keys, size_t count, ort_error *err);
