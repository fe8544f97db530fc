#include "base/extensions.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

const ort_extension_kind ort_scheme_kind = {"scheme", "kd, quadtree", sizeof(ort_scheme)};
const ort_extension_kind ort_criterion_kind = {"criterion", "none", sizeof(ort_criterion)};
const ort_extension_kind ort_location_code_kind = {"location code", "morton, hilbert, row-major",
                                                   sizeof(ort_location_code)};

static _Atomic(const ort_extension *) newest;

static bool is_built_in(const ort_extension_kind *kind, const char *name) {
    for (const char *item = kind->built_in; *item; item += strspn(item, ", ")) {
        size_t size = strcspn(item, ",");
        if (size == strlen(name) && memcmp(item, name, size) == 0) return true;
        item += size;
    }
    return false;
}

ort_status ort_extension_add(const ort_extension_kind *kind, const char *name, const void *calls, ort_error *err) {
    size_t size = name ? strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.") : 0;
    if (!size || name[size])
        return ort_fail(err, ORTHANT_INVALID,
                        "the name of a %s has only letters, digits, '_', '-' and '.', and '%s' does not", kind->noun,
                        name ? name : "");
    if (is_built_in(kind, name))
        return ort_fail(err, ORTHANT_INVALID, "the %s '%s' is built in; choose another name", kind->noun, name);
    if (!calls) return ort_fail(err, ORTHANT_INVALID, "the %s '%s' lacks a function", kind->noun, name);
    ort_extension *added = malloc(sizeof *added + kind->size + size + 1);
    if (!added) return ort_no_memory(err);
    char *room = (char *)(added + 1);
    *added = (ort_extension){kind, memcpy(room + kind->size, name, size + 1), memcpy(room, calls, kind->size), newest};
    while (!atomic_compare_exchange_weak(&newest, &added->earlier, added)) {}
    return ORTHANT_OK; // NOLINT(clang-analyzer-unix.Malloc): the list holds it
}

ort_status ort_extension_find(const ort_extension_kind *kind, const char *name, const ort_extension **out,
                              ort_error *err) {
    for (const ort_extension *found = newest; found; found = found->earlier)
        if (strcmp(found->kind->noun, kind->noun) == 0 && strcmp(found->name, name) == 0) {
            *out = found;
            return ORTHANT_OK;
        }
    return ort_fail(err, ORTHANT_INVALID,
                    "the %s '%s' is not built in (%s), and this program has not registered it, from Python or C",
                    kind->noun, name, kind->built_in);
}

ort_status ort_extension_blame(const ort_extension *extension, ort_status status, ort_error *err) {
    if (status == ORTHANT_OK) return status;
    err->message[sizeof err->message - 1] = 0;
    if (!*err->message) ort_error_set(err, "it gave no reason");
    /* Other statuses could mislead callers: a build, for one, may skip a file after ORTHANT_BAD_DATA. */
    if (status != ORTHANT_NO_MEMORY && status != ORTHANT_INTERRUPTED) status = ORTHANT_INVALID;
    return ort_wrap(err, status, "the %s '%s' failed", extension->kind->noun, extension->name);
}
