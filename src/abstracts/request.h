/* request.h: turns the options that were given into requests to make or drop named abstracts. */
#pragma once

#include "abstracts/kind.h"
#include "options/options.h"

const ort_abstract_kind *ort_abstract_kind_named(const char *name); /* NULL if there is none */

ORTHANT_MUST_USE ort_status ort_abstract_check_name(const char *name, ort_error *err);
/* Adds a request that has no options yet. It borrows `name`. */
ORTHANT_MUST_USE ort_status ort_abstract_requests_add(ort_abstract_requests *requests, const char *name,
                                                      ort_error *err);
/* For ORTHANT_FOR_BUILD and ORTHANT_FOR_QUERY, each "abstract" adds a request, which takes the options after it. For
 * ORTHANT_FOR_ABSTRACT, the one request that is in the list takes them all. The requests borrow from `options`. */
ORTHANT_MUST_USE ort_status ort_abstract_requests_fill(ort_abstract_requests *requests, const ort_options *options,
                                                       uint32_t command, ort_error *err);
void ort_abstract_requests_free(ort_abstract_requests *requests);

/* Fails unless the options name one kind and fit it. Gives NULL for a request to drop. */
ORTHANT_MUST_USE ort_status ort_abstract_request_kind(const ort_abstract_request *request,
                                                      const ort_abstract_kind **out, ort_error *err);
