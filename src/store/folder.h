/* folder.h: presents the blobs "NAME/KEY" of a store of many datasets as a read-only store of their own. */
#pragma once

#include "store/store.h"

/* Opens the folder `name` (empty for the top level), borrowing `collection`. It supports only get and get_ranges. */
ORTHANT_MUST_USE ort_status ort_folder_open(ort_store *collection, const char *name, ort_store **out, ort_error *err);
