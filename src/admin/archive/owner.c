#include "admin/archive/owner.h"

#include <limits.h>
#include <string.h>

static const char owner_key[] = "owner";

typedef struct address {
    char text[sizeof(ort_absolute_location) + 1];
} address;

static address address_of(const ort_store *dataset) {
    address out;
    snprintf(out.text, sizeof out.text, "%s\n", ort_store_absolute(dataset).text);
    return out;
}

ort_status ort_archive_check_owner(ort_store *front, const ort_store *dataset, ort_error *err) {
    address own = address_of(dataset);
    ort_buffer found = {0};
    ort_status status = ort_store_get(front, owner_key, &found, err);
    if (status == ORTHANT_OK && (found.size != strlen(own.text) || memcmp(found.bytes, own.text, found.size) != 0))
        status =
            ort_fail(err, ORTHANT_CONFLICT,
                     "the archive '%s' is that of the dataset '%.*s'; if that has moved here, run 'orthant archive' "
                     "with --take-over",
                     front->location, (int)ORTHANT_MIN(found.size ? found.size - 1 : 0, (size_t)PATH_MAX / 8),
                     found.size ? (const char *)found.bytes : "");
    ort_buffer_free(&found);
    return status;
}

ort_status ort_archive_set_owner(ort_store *front, const ort_store *dataset, ort_error *err) {
    address own = address_of(dataset);
    return front->calls->put(front, owner_key, &(ort_part){own.text, strlen(own.text)}, 1, err);
}
