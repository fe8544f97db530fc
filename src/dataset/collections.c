#include "dataset/collections.h"

#include <string.h>

enum { MOST_COMPARED = 256 };

ort_status ort_collection_leader(ort_dataset *dataset, const char *name, ort_members members, unsigned depth,
                                 const ort_column **out, ort_error *err) {
    const ort_column *leader = NULL, *column, *other;
    uint64_t best[3] = {0};
    for (size_t i = members.first; i < members.end; i++) {
        ORTHANT_TRY(ort_dataset_column(dataset, i, &column, err));
        if (column->depth <= depth) continue;
        const ort_abstract *outer = &column->streams[0].root.abstract;
        uint64_t merit[3] = {!strchr(column->name + strlen(name) + 1, '_'), outer->rows - outer->absent, 0};
        for (size_t j = members.first; j < ORTHANT_MIN(members.end, members.first + MOST_COMPARED); j++) {
            ORTHANT_TRY(ort_dataset_column(dataset, j, &other, err));
            merit[2] += other->depth > depth && other->streams[depth].digest == column->streams[depth].digest;
        }
        size_t tied = 0;
        while (tied < 2 && merit[tied] == best[tied]) tied++;
        if (leader && merit[tied] <= best[tied]) continue;
        leader = column;
        memcpy(best, merit, sizeof best);
    }
    *out = leader;
    return ORTHANT_OK;
}
