/* site.h: the set of datasets that a server offers. Only this maps a request's names to store keys. Thread-safe. */
#pragma once

#include <limits.h>

#include "dataset/dataset.h"
#include "store/listing.h"

typedef struct ort_server_site {
    ort_store *store;
    char only[NAME_MAX + 1]; /* if the location is a single dataset, its name; otherwise empty */
} ort_server_site;

typedef struct ort_site_key {
    char text[NAME_MAX + 1 + sizeof(ort_key)];
} ort_site_key;

/* Opens a location for serving. `site` must start zeroed. The caller closes its store, even after a failure. */
ORTHANT_MUST_USE ort_status ort_site_open(ort_server_site *site, const char *location, ort_error *err);

/* Finds the store's key for the head or an object of the dataset `name`. False for anything that is not served. */
bool ort_site_find(const ort_server_site *site, const char *name, const char *key, ort_site_key *out);
/* Lists the folders of the site that may be datasets. The caller frees the listing. */
ORTHANT_MUST_USE ort_status ort_site_list(const ort_server_site *site, ort_listing *out, ort_error *err);
/* Opens a served dataset, which the caller closes. `name` may select a version with "@N" or an abstract with "#". */
ORTHANT_MUST_USE ort_status ort_site_open_dataset(const ort_server_site *site, const char *name, ort_dataset **out,
                                                  ort_error *err);
