/* findings.h: what indexes and the condition cache say about one program. Running a program does not change it, so
 * whoever runs it keeps these beside it, starting from zeros. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

typedef struct ort_findings {
    ort_arena arena;
    const struct ort_confinement **confined; /* by slot, or NULL: the leaves outside which a node is 0 or empty */
    ort_buffer notes;                        /* lines for --explain, each ending in a NUL */
    bool has_consulted;                      /* indexes are read once, however often the program runs */
} ort_findings;

static inline void ort_findings_free(ort_findings *findings) {
    ort_arena_free(&findings->arena);
    ort_buffer_free(&findings->notes);
}
