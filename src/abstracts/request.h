/* request.h: what a user asks of named abstracts, gathered option by option, for the command and the API alike. */
#pragma once

#include "abstracts/kind.h"
#include "options/abstracts.h"

/* Of any kind; NULL if there is none of this name. */
const ort_abstract_flag *ort_abstract_flag_named(const char *name);
const ort_abstract_kind *ort_abstract_kind_named(const char *name);

/* "abstract" starts a request with that name. A kind's flag, "columns", "set", "replace" or "drop" adds to the last
 * one. `text` is NULL for a flag alone. */
ORTHANT_MUST_USE ort_status ort_abstract_choose(ort_abstract_requests *requests, const char *option, const char *text,
                                                ort_error *err);
/* For a build or a query: whether the option is "abstract", or "columns" or a kind's flag after one. */
bool ort_abstract_wants(const ort_abstract_requests *requests, const char *option);
void ort_abstract_requests_free(ort_abstract_requests *requests);

/* Fails unless the options name one kind and fit it. Gives NULL for a request to drop. */
ORTHANT_MUST_USE ort_status ort_abstract_request_kind(const ort_abstract_request *request,
                                                      const ort_abstract_kind **out, ort_error *err);
