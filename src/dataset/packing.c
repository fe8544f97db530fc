#include "dataset/packing.h"

#include <inttypes.h>
#include <string.h>

#include "base/glob.h"
#include "base/limits.h"

ort_status ort_packing_set(json_t *provenance, const char *key, json_t *value, ort_error *err) {
    if (!json_is_object(json_object_get(provenance, "packing")))
        json_object_set_new(provenance, "packing", json_object());
    json_t *packing = json_object_get(provenance, "packing");
    if (json_object_set_new(packing, key, value) != 0) return ort_no_memory(err);
    if (json_is_null(value)) json_object_del(packing, key);
    if (!json_object_size(packing)) json_object_del(provenance, "packing");
    return ORTHANT_OK;
}

json_t *ort_packing_get(const json_t *provenance, const char *key) {
    return json_object_get(json_object_get(provenance, "packing"), key);
}

ort_status ort_packing_set_size(json_t *provenance, uint64_t size, ort_error *err) {
    return size ? ort_packing_set(provenance, "size", json_integer((json_int_t)size), err) : ORTHANT_OK;
}

uint64_t ort_packing_size(const json_t *provenance) {
    return (uint64_t)json_integer_value(ort_packing_get(provenance, "size"));
}

uint64_t ort_packing_size_within(const json_t *provenance, uint64_t memory) {
    return ORTHANT_MIN(ort_packing_size(provenance), memory / ORTHANT_PACKS_IN_MEMORY);
}

ort_status ort_packing_inherit_size(ort_dataset *dataset, uint64_t memory, uint64_t *out, ort_error *err) {
    json_t *provenance;
    ORTHANT_TRY(ort_provenance_load_brief(dataset, &provenance, err));
    *out = ort_packing_size_within(provenance, memory);
    json_decref(provenance);
    return ORTHANT_OK;
}

ort_status ort_packing_check_size(uint64_t size, uint64_t memory, ort_error *err) {
    if (size <= memory / ORTHANT_PACKS_IN_MEMORY) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_INVALID, "packs of this --pack-size need --memory %" PRIu64 "M, %d times as much",
                    ((size >> 20) + (size % (1 << 20) != 0)) * ORTHANT_PACKS_IN_MEMORY, ORTHANT_PACKS_IN_MEMORY);
}

static ort_status add_group(json_t *groups, const char *text, ort_error *err) {
    json_t *group = json_array();
    if (json_array_append_new(groups, group) != 0) return ort_no_memory(err);
    for (const char *item = text;; item++) {
        item += strspn(item, " ");
        size_t size = strcspn(item, ",");
        if (!size || json_array_append_new(group, json_stringn(item, size)) != 0)
            return ort_fail(err, ORTHANT_INVALID, "--pack-columns takes globs such as 'Muon_*,MET_pt', not '%s'", text);
        if (!*(item += size)) return ORTHANT_OK;
    }
}

ort_status ort_packing_set_groups(json_t *provenance, const char *const *texts, size_t count, ort_error *err) {
    if (!count) return ORTHANT_OK;
    if (count > ORTHANT_MAX_PACK_GROUPS)
        return ort_fail(err, ORTHANT_INVALID, "--pack-columns may be given at most %d times", ORTHANT_MAX_PACK_GROUPS);
    if (count == 1 && strcmp(*texts, "*") == 0) return ort_packing_set(provenance, "groups", json_null(), err);
    ORTHANT_TRY(ort_packing_set(provenance, "groups", json_array(), err));
    for (size_t i = 0; i < count; i++) ORTHANT_TRY(add_group(ort_packing_get(provenance, "groups"), texts[i], err));
    return ORTHANT_OK;
}

size_t ort_packing_group_of(const json_t *groups, const char *column) {
    size_t count = ORTHANT_MIN(json_array_size(groups), (size_t)ORTHANT_MAX_PACK_GROUPS);
    for (size_t g = 0; g < count; g++) {
        const json_t *group = json_array_get(groups, g);
        for (size_t i = 0; i < json_array_size(group); i++) {
            const char *glob = json_string_value(json_array_get(group, i));
            if (glob && ort_glob_matches(glob, column, ORTHANT_GLOB_ESCAPES)) return g;
        }
    }
    return count;
}
