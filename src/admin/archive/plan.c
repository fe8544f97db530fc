#include "admin/archive/plan.h"

#include <stdlib.h>
#include <string.h>

#include "dataset/reach.h"
#include "tree/visit.h"

enum { SMALL_SHARE = 100 };

typedef struct planner {
    ort_dataset *dataset;
    const ort_catalogue *catalogue;
    ort_archive_plan *plan;
    ort_hashset kept_names, by_object;
    double leaves; /* of the tree that is being visited, with its padding */
} planner;

static uint64_t hash_of(const char *name) { return ort_hash_bytes(name, strlen(name)); }
static bool is_kept(const planner *self, const char *name) {
    return ort_hashset_next(&self->kept_names, hash_of(name), &(size_t){0});
}

static bool is_coordinate(const ort_dataset *dataset, const ort_column *variable) {
    return variable->facts.rank == 1 &&
           strcmp(variable->name, dataset->dimensions[variable->facts.dimensions[0]].name) == 0;
}

/* Compiling a query reads coordinates, and whatever else lies along one dimension of a larger loop. Bounds and masks
 * are small, and every query would need their tape. */
static ort_status choose_kept_variables(planner *self, ort_error *err) {
    ort_dataset *dataset = self->dataset;
    const ort_column *variable;
    uint64_t most_cells = 0;
    unsigned most_rank = 0;
    for (size_t i = 0; i < dataset->column_count; i++) {
        ORTHANT_TRY(ort_dataset_column(dataset, i, &variable, err));
        most_cells = ORTHANT_MAX(most_cells, ort_layout_whole(&variable->layout).cells);
        most_rank = ORTHANT_MAX(most_rank, variable->facts.rank);
    }
    for (size_t i = 0; i < dataset->column_count; i++) {
        ORTHANT_TRY(ort_dataset_column(dataset, i, &variable, err));
        unsigned rank = variable->facts.rank;
        bool is_small = rank <= 1 || ort_layout_whole(&variable->layout).cells <= most_cells / SMALL_SHARE;
        if ((is_coordinate(dataset, variable) || (rank < most_rank && is_small)) &&
            !ort_hashset_add(&self->kept_names, hash_of(variable->name), 1))
            return ort_no_memory(err);
    }
    return ORTHANT_OK;
}

static ort_planned_pack *find_pack(const planner *self, uint64_t object) {
    uint64_t item = ort_hashset_next(&self->by_object, object, &(size_t){0});
    return item ? (ort_planned_pack *)self->plan->packs.bytes + (item - 1) : NULL;
}

/* Whether `part` starts within `last` or right after it, which then takes it in. */
static bool join(ort_ref *last, const ort_ref *part) {
    if (last->object != part->object || part->offset < last->offset || part->offset > last->offset + last->size)
        return false;
    last->size = ORTHANT_MAX(last->size, part->offset + part->size - last->offset);
    return true;
}

static ort_status on_chunks(ort_reachable *reach, const ort_ref *chunks, size_t count, ort_error *err) {
    planner *self = reach->context;
    ort_buffer *packs = &self->plan->packs, *kept = &self->plan->kept;
    bool stays = reach->abstract || !reach->column || is_kept(self, reach->column);
    for (const ort_ref *chunk = chunks; chunk < chunks + count; chunk++) {
        if (!(chunk->object & 1) || ort_catalogue_find(self->catalogue, chunk->object)) continue;
        if (stays) {
            if (!kept->size || !join((ort_ref *)(kept->bytes + kept->size) - 1, chunk))
                ort_buffer_add(kept, chunk, sizeof *chunk);
        } else if (!find_pack(self, chunk->object)) {
            ort_planned_pack pack = {chunk->object, 2, self->by_object.count,
                                     (unsigned)(hash_of(reach->column) % ORTHANT_PACK_FAMILIES)};
            ort_buffer_add(packs, &pack, sizeof pack);
            if (packs->failed || !ort_hashset_add(&self->by_object, chunk->object, pack.found + 1))
                return ort_no_memory(err);
        }
    }
    return ort_buffer_status(kept, err);
}

static ort_status place_chunk(void *context, uint64_t code, const ort_ref *chunk, ort_error *err) {
    (void)err;
    const planner *self = context;
    ort_planned_pack *pack = find_pack(self, chunk->object);
    if (pack) pack->place = ORTHANT_MIN(pack->place, (double)code / self->leaves);
    return ORTHANT_OK;
}

static ort_status place_packs(planner *self, ort_error *err) {
    ort_dataset *dataset = self->dataset;
    for (size_t i = 0; i < dataset->column_count; i++) {
        const ort_column *column;
        ORTHANT_TRY(ort_dataset_column(dataset, i, &column, err));
        const ort_layout *layout = dataset->is_grid ? &column->layout : &dataset->layout;
        self->leaves = (double)((uint64_t)1 << ort_layout_levels(layout));
        for (unsigned level = 0; level <= column->depth && !is_kept(self, column->name); level++)
            ORTHANT_TRY(
                ort_visit_chunks(dataset->store, layout, &column->streams[level].root, NULL, place_chunk, self, err));
    }
    return ORTHANT_OK;
}

static int by_place(const void *a, const void *b) {
    const ort_planned_pack *left = a, *right = b;
    if (left->place != right->place) return left->place < right->place ? -1 : 1;
    return (left->found > right->found) - (left->found < right->found);
}

static int by_object_and_offset(const void *a, const void *b) {
    const ort_ref *left = a, *right = b;
    if (left->object != right->object) return left->object < right->object ? -1 : 1;
    return (left->offset > right->offset) - (left->offset < right->offset);
}

static void put_in_order(ort_archive_plan *plan) {
    ort_ref *parts = (ort_ref *)plan->kept.bytes;
    size_t count = plan->kept.size / sizeof *parts, joined = 0;
    if (plan->packs.size)
        qsort(plan->packs.bytes, plan->packs.size / sizeof(ort_planned_pack), sizeof(ort_planned_pack), by_place);
    if (count) qsort(parts, count, sizeof *parts, by_object_and_offset);
    for (size_t i = 0; i < count; i++)
        if (!joined || !join(&parts[joined - 1], &parts[i])) parts[joined++] = parts[i];
    plan->kept.size = joined * sizeof *parts;
}

ort_status ort_archive_plan_make(ort_dataset *dataset, const ort_catalogue *catalogue, ort_archive_plan *out,
                                 ort_error *err) {
    planner self = {dataset, catalogue, out};
    ort_reachable reach = {on_chunks, NULL, &self};
    ort_status status = dataset->is_grid ? choose_kept_variables(&self, err) : ORTHANT_OK;
    if (status == ORTHANT_OK)
        status = ort_reach_add(&reach, dataset->store, &dataset->manifest, ort_head_oldest_held(&dataset->head), err);
    if (status == ORTHANT_OK && out->packs.size) status = place_packs(&self, err);
    put_in_order(out);
    ort_reach_free(&reach);
    ort_hashset_free(&self.kept_names);
    ort_hashset_free(&self.by_object);
    return status;
}

const ort_ref *ort_archive_plan_kept(const ort_archive_plan *plan, uint64_t object, size_t *count) {
    const ort_ref *parts = (const ort_ref *)plan->kept.bytes;
    size_t all = plan->kept.size / sizeof *parts, low = 0;
    for (size_t high = all; low < high;) {
        size_t middle = (low + high) / 2;
        if (parts[middle].object < object) low = middle + 1;
        else high = middle;
    }
    for (*count = 0; low + *count < all && parts[low + *count].object == object;) ++*count;
    return *count ? parts + low : NULL;
}

void ort_archive_plan_free(ort_archive_plan *plan) {
    ort_buffer_free(&plan->packs);
    ort_buffer_free(&plan->kept);
}
