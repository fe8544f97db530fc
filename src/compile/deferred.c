#include "compile/deferred.h"

#include <string.h>

typedef struct ort_wanted {
    ort_dataset *dataset;
    const ort_column *column;
    const char *collection; /* if not NULL, any other list in this will do */
    struct ort_wanted *next;
} ort_wanted;

static void want(ort_compiler *c, ort_dataset *dataset, const ort_column *column, const char *collection) {
    for (const ort_wanted *known = c->wanted; known; known = known->next)
        if (known->column == column && (collection || !known->collection)) return;
    ort_wanted *wanted = ort_graph_allocate(&c->graph, sizeof *wanted);
    *wanted = (ort_wanted){dataset, column, collection, c->wanted};
    c->wanted = wanted;
}

const ort_column *ort_want_column(ort_compiler *c, ort_dataset *dataset, const ort_column *column) {
    if (column && ort_is_deferred(column)) want(c, dataset, column, NULL);
    return column;
}

static const ort_column *member_at(ort_compiler *c, size_t position, unsigned depth) {
    const ort_column *column = ort_column_at(c, c->dataset, position);
    return column->depth > depth ? column : NULL;
}

static bool is_in_every_row(ort_compiler *c, const ort_column *column) {
    const ort_abstract *outer = &column->streams->root.abstract;
    return outer->rows - outer->absent == ort_dataset_rows(c->dataset);
}

void ort_want_lengths(ort_compiler *c, const char *name, size_t first, size_t end, unsigned depth,
                      const ort_column *leader) {
    if (!leader || !c->dataset->source) return;
    /* Schemas vouch only for the outermost lists. */
    bool outcome_unknown = depth || (!ort_is_deferred(leader) && !is_in_every_row(c, leader));
    for (size_t i = first; i < end && !outcome_unknown; i++) {
        const ort_column *member = member_at(c, i, depth);
        outcome_unknown = member && ort_is_unaligned(member);
    }
    if (!outcome_unknown && ort_is_deferred(leader)) want(c, c->dataset, leader, ort_print(c, "%s_", name));
    for (size_t i = first; i < end && outcome_unknown; i++) ort_want_column(c, c->dataset, member_at(c, i, depth));
}

static bool is_needed(const ort_compiler *c, const ort_wanted *wanted) {
    for (const ort_wanted *other = c->wanted; other && wanted->collection; other = other->next)
        if (!other->collection && other->column->depth &&
            strncmp(other->column->name, wanted->collection, strlen(wanted->collection)) == 0)
            return false;
    return true;
}

static void store_from(ort_compiler *c, ort_dataset *dataset) {
    const ort_column **columns = NULL;
    size_t count = 0;
    for (const ort_wanted *wanted = c->wanted; wanted; wanted = wanted->next) {
        if (wanted->dataset != dataset || !is_needed(c, wanted)) continue;
        columns = ort_grow(c, columns, count, sizeof(void *));
        columns[count++] = wanted->column;
    }
    ort_trap_check(c->graph.trap, ort_dataset_complete(dataset, columns, count, c->graph.trap->err));
}

void ort_store_wanted(ort_compiler *c) {
    store_from(c, c->dataset);
    for (size_t i = 0; i < c->options->other_count; i++)
        if (c->options->others[i].dataset != c->dataset) store_from(c, c->options->others[i].dataset);
}
