#include "abstracts/definitions/history.h"

#include "abstracts/definitions/view.h"
#include "abstracts/kind.h"
#include "dataset/deferred.h"
#include "dataset/packing.h"
#include "dataset/provenance.h"
#include "dataset/versions.h"
#include "tree/page_cache.h"

typedef struct search {
    ort_scope *scope;
    ort_dataset *newest;
    ort_definition_list *found;
    ort_dataset *version, *before; /* owned */
} search;

static void release(void *thing) {
    ort_dataset_close(((search *)thing)->version);
    ort_dataset_close(((search *)thing)->before);
}

static const ort_column *column_at(ort_scope *scope, ort_dataset *dataset, size_t position) {
    const ort_column *column;
    ORTHANT_DO(scope, ort_dataset_column(dataset, position, &column, ort_scope_error(scope)));
    return column;
}

/* Appends and new layouts keep a column's values within its range. A dataset that was built again seldom does. */
static bool lives_on(const ort_column *then, const ort_column *now) {
    if (!now || now->depth != then->depth) return false;
    ort_abstract a = then->streams[then->depth].root.abstract, b = now->streams[now->depth].root.abstract;
    ort_abstract_to_floats(&a);
    ort_abstract_to_floats(&b);
    return !ort_abstract_known(&a) || (ort_abstract_known(&b) && b.min.f <= a.min.f && a.max.f <= b.max.f);
}

/* The search goes back in time, so what it learns last of a name, whether files once gave it, is what holds. */
static void note_defined(const search *self, const ort_column *column, bool replaced_one) {
    ort_scope *scope = self->scope;
    const ort_column *now = ort_column_named(scope, self->newest, column->name);
    ort_definition *known = ort_definition_from(self->found, 0, column->name);
    if (!known && !lives_on(column, now)) return;
    if (!known) {
        ort_definitions_push(scope, self->found, (ort_definition){now->name});
        known = &self->found->items[self->found->count - 1];
    }
    known->replaced = NULL;
    if (replaced_one) ort_definition_replaces(scope, known, self->newest, ort_column_emptied(scope, now));
}

static bool is_untouched(const ort_column *column, const ort_column *twin) {
    return twin && ort_ref_equal(&column->streams->root.ref, &twin->streams->root.ref);
}

/* Only `define` writes a column while the sources and the other columns stay as they are. */
static void compare_versions(const search *self) {
    ort_scope *scope = self->scope;
    if (self->version->provenance.checksum != self->before->provenance.checksum) return;
    bool keeps_some = false;
    for (size_t i = 0; i < self->version->column_count && !keeps_some; i++) {
        const ort_column *column = column_at(scope, self->version, i);
        keeps_some =
            !ort_column_is_empty(column) && is_untouched(column, ort_column_named(scope, self->before, column->name));
    }
    for (size_t i = 0; keeps_some && i < self->version->column_count; i++) {
        const ort_column *column = column_at(scope, self->version, i),
                         *twin = ort_column_named(scope, self->before, column->name);
        if (!is_untouched(column, twin) && !(twin && ort_is_deferred(twin))) note_defined(self, column, twin);
    }
}

/* 0 if the column has no chunk there. */
static uint64_t pack_of_last_leaf(const search *self, const ort_column *column) {
    const ort_layout *layout = &self->version->layout;
    ort_page_cache pages = {self->version->store, &column->streams->root, ort_index_height(layout),
                            ORTHANT_MAX_HEIGHT * sizeof(ort_page), .reads_no_chunks = true};
    ort_entry entry = {0};
    ort_status status = ort_page_cache_find(&pages, 0, (layout->extent[0] - 1) / layout->leaf_shape[0], &entry,
                                            ort_scope_error(self->scope));
    ort_page_cache_free(&pages);
    ORTHANT_DO(self->scope, status);
    return entry.ref.size ? entry.ref.object : 0;
}

/* Where gc has removed the earlier versions. A build puts the last leaf of all columns of events in one pack, so a
 * column that lies in another was defined later. Whether it replaced one is not known, so it is taken to have. */
static void compare_packs(const search *self) {
    ort_scope *scope = self->scope;
    const ort_column *files = ort_column_named(scope, self->version, ORTHANT_FILE_COLUMN);
    if (!files || !ort_dataset_rows(self->version)) return;
    json_t *provenance;
    ORTHANT_DO(scope, ort_provenance_load(self->version, &provenance, ort_scope_error(scope)));
    if (ort_packing_get(ort_scope_json(scope, provenance), "groups")) return;
    uint64_t built = pack_of_last_leaf(self, files);
    for (size_t i = 0; built && i < self->version->column_count; i++) {
        const ort_column *column = column_at(scope, self->version, i);
        uint64_t pack = pack_of_last_leaf(self, column);
        if (pack && pack != built) note_defined(self, column, true);
    }
}

void ort_definitions_from_history(ort_scope *scope, ort_dataset *dataset, ort_definition_list *out) {
    if (dataset->head.format != 1 || dataset->version < 2 || dataset->source || dataset->abstract) return;
    search *self = ort_scope_copy(scope, &(search){scope, dataset, out}, sizeof *self);
    ort_scope_defer(scope, release, self);
    ORTHANT_DO(scope, ort_version_open(dataset->store, &dataset->manifest, &self->version, ort_scope_error(scope)));
    while (self->version->version > dataset->head.oldest_version) {
        ORTHANT_DO(scope,
                   ort_version_open(dataset->store, &self->version->previous, &self->before, ort_scope_error(scope)));
        compare_versions(self);
        ort_dataset_close(self->version);
        self->version = self->before;
        self->before = NULL;
    }
    if (self->version->version > 1) compare_packs(self);
}
