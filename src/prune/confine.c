#include "prune/confine.h"

#include <string.h>

struct ort_confinement {
    const struct ort_confinement *next;
    size_t count;
    ort_leaf_run runs[];
};

void ort_leaf_runs_add(ort_buffer *runs, uint64_t first, uint64_t end) {
    ort_leaf_run *last = runs->size ? (ort_leaf_run *)(runs->bytes + runs->size) - 1 : NULL;
    if (last && first <= last->end) last->end = ORTHANT_MAX(last->end, end);
    else if (first < end) ort_buffer_add(runs, &(ort_leaf_run){first, end}, sizeof *last);
}

ort_status ort_confine(const ort_program *program, ort_findings *findings, const ort_node *node, const ort_buffer *runs,
                       ort_error *err) {
    ORTHANT_TRY(ort_buffer_status(runs, err));
    if (!findings->confined)
        findings->confined = ort_arena_zeroed(&findings->arena, program->node_count * sizeof(void *));
    ort_confinement *added = ort_arena_zeroed(&findings->arena, sizeof *added + runs->size);
    if (!findings->confined || !added) return ort_no_memory(err);
    added->next = findings->confined[node->slot];
    added->count = runs->size / sizeof(ort_leaf_run);
    if (runs->size) memcpy(added->runs, runs->bytes, runs->size);
    findings->confined[node->slot] = added;
    return ORTHANT_OK;
}

static bool meets(const ort_confinement *leaves, uint64_t first, uint64_t last) {
    size_t low = 0;
    for (size_t high = leaves->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (leaves->runs[middle].end <= first) low = middle + 1;
        else high = middle;
    }
    return low < leaves->count && leaves->runs[low].first <= last;
}

/* Codes rise along every dimension, so those of a box lie between those of two corners. */
bool ort_is_ruled_out(const ort_layout *layout, const ort_confinement *leaves, const ort_box *box) {
    uint64_t low[ORTHANT_MAX_DIMENSIONS], high[ORTHANT_MAX_DIMENSIONS];
    if (!box->cells) return false;
    for (unsigned d = 0; d < layout->dimensions; d++) {
        low[d] = box->start[d] / layout->leaf_shape[d];
        high[d] = (box->start[d] + box->size[d] - 1) / layout->leaf_shape[d];
    }
    uint64_t first = ort_layout_code(layout, low), last = ort_layout_code(layout, high);
    for (; leaves; leaves = leaves->next)
        if (!meets(leaves, first, last)) return true;
    return false;
}
