#include "formats/out/counters.h"

#include <string.h>

#include "dataset/collections.h"
#include "dataset/deferred.h"

/* Lists that are still in their files have no digests, so they are read unless the files' schemas vouch for them. */
static void read_unaligned(ort_scope *scope, ort_dataset *dataset, ort_members members) {
    const ort_column **lists = ort_scope_zeroed(scope, members.end - members.first, sizeof *lists);
    size_t count = 0;
    for (size_t i = members.first; i < members.end; i++) {
        ORTHANT_DO(scope, ort_dataset_column(dataset, i, &lists[count], ort_scope_error(scope)));
        count += ort_is_unaligned(lists[count]);
    }
    ORTHANT_DO(scope, ort_dataset_complete(dataset, lists, count, ort_scope_error(scope)));
}

/* The digest of the collection's lengths; 0 if all its lists are known to have the same. */
static uint64_t lengths_of(ort_scope *scope, ort_dataset *dataset, const char *name) {
    ort_error *err = ort_scope_error(scope);
    const ort_column *leader;
    ORTHANT_DO(scope, ort_dataset_find(dataset, name, &leader, err));
    if (leader && leader->depth) {
        ORTHANT_DO(scope, ort_dataset_complete(dataset, &leader, 1, err));
        return leader->streams->digest;
    }
    ort_members members;
    ORTHANT_DO(scope, ort_dataset_seek(dataset, ort_scope_print(scope, "%s_", name), &members.first, err));
    ORTHANT_DO(scope, ort_dataset_seek(dataset, ort_scope_print(scope, "%s%c", name, '_' + 1), &members.end, err));
    read_unaligned(scope, dataset, members);
    ORTHANT_DO(scope, ort_collection_leader(dataset, name, members, 0, &leader, err));
    return leader && !ort_is_deferred(leader) ? leader->streams->digest : 0;
}

void ort_mark_stray_lists(ort_rows *rows) {
    const char *collection = NULL;
    uint64_t lengths = 0;
    for (ort_rows_column *column = rows->columns; rows->dataset && column < rows->columns + rows->column_count;
         column++) {
        if (!column->field.depth) continue;
        const char *prefix =
            ort_scope_print(rows->scope, "%.*s", (int)strcspn(column->field.name, "_"), column->field.name);
        if (!collection || strcmp(collection, prefix) != 0) lengths = lengths_of(rows->scope, rows->dataset, prefix);
        collection = prefix;
        column->is_stray = lengths && column->digest != lengths;
    }
}
