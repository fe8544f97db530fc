/* pages.h: the data server's pages that list and describe datasets, as HTML or JSON. */
#pragma once

#include "server/routes.h"

ORTHANT_MUST_USE ort_status ort_page_of_site(const ort_server_site *site, bool as_json, ort_reply *reply,
                                             ort_error *err);
/* Describes one dataset. Its links are relative, so it must know whether the request's path ends with a slash. */
ORTHANT_MUST_USE ort_status ort_page_of_dataset(ort_dataset *dataset, const char *name, bool ends_with_slash,
                                                bool as_json, ort_reply *reply, ort_error *err);
