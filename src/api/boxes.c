/* A box of a grid as an Arrow array. */
#include <inttypes.h>
#include <string.h>

#include "api/api_call.h"
#include "base/threads.h"
#include "formats/arrow/export.h"
#include "formats/out/assembly.h"
#include "formats/stored_grid.h"

enum { SLAB_CELLS = 1 << 26 }; /* between two looks at whether the caller has cancelled */

typedef struct request {
    ort_grid *grid;
    const char *variable;
    size_t rank;
    const uint64_t *start, *size;
} request;

static ort_box box_of(ort_scope *scope, const request *asked, const ort_variable_facts *facts) {
    if (asked->rank != facts->rank)
        ort_raise(scope, ORTHANT_INVALID, "'%s' has %u dimensions, not %zu", asked->variable, facts->rank, asked->rank);
    ort_box box = ort_grid_whole(asked->grid, facts);
    for (size_t d = 0; d < asked->rank; d++) {
        const ort_dimension *dimension = &asked->grid->dimensions[facts->dimensions[d]];
        if (asked->start[d] > dimension->length || asked->size[d] > dimension->length - asked->start[d])
            ort_raise(scope, ORTHANT_INVALID, "%" PRIu64 " steps from %" PRIu64 " are outside '%s', which has %" PRIu64,
                      asked->size[d], asked->start[d], dimension->name, dimension->length);
        box.start[d] = asked->start[d];
        box.size[d] = asked->size[d];
    }
    return ort_box_counted(box, facts->rank);
}

static uint8_t *room_for(ort_scope *scope, size_t size) {
    return ort_trap_memory(&scope->trap, ort_buffer_reset(ort_scope_buffer(scope), size));
}

static ort_arrow_node describe(ort_scope *scope, const void *context) {
    const request *asked = context;
    ort_grid *grid = asked->grid;
    int number = ort_grid_find(grid, asked->variable);
    if (number < 0) ort_raise(scope, ORTHANT_INVALID, "the grid has no variable '%s'", asked->variable);
    const ort_grid_variable *variable = &grid->variables[number];
    ort_box box = box_of(scope, asked, &variable->facts);
    ORTHANT_DO(scope, ort_stored_grid_request_recall(grid, (size_t)number, &box, ort_scope_error(scope)));
    size_t size = ort_dtype_size(variable->dtype);
    uint8_t *data = room_for(scope, box.cells * size);
    uint8_t *states = ort_dtype_read_as(variable->dtype) == ORTHANT_FLOAT ? NULL : room_for(scope, box.cells);
    for (uint64_t done = 0, step = box.cells / ORTHANT_MAX(box.size[0], 1); done < box.cells;) {
        ort_box slab = box;
        slab.start[0] += done / step;
        slab.size[0] = ORTHANT_MIN(SLAB_CELLS / step + 1, box.size[0] - done / step);
        slab.cells = slab.size[0] * step;
        ORTHANT_DO(scope, ort_check_interrupt(ort_scope_error(scope)));
        ORTHANT_DO(scope, grid->read(grid, (size_t)number, &slab, data + done * size, states ? states + done : NULL,
                                     ort_scope_error(scope)));
        ort_progress_set((double)(done += slab.cells) / (double)box.cells);
    }
    bool has_nulls = states && memchr(states, ORTHANT_NULL, box.cells);
    ort_arrow_node node =
        ort_arrow_values(scope, &(ort_values){variable->dtype, box.cells, data, has_nulls ? states : NULL});
    node.name = variable->name;
    return node;
}

ort_status ort_dataset_read_box(ort_dataset *dataset, const char *variable, size_t rank, const uint64_t *start,
                                const uint64_t *size, ort_options *options, struct ArrowSchema *schema,
                                struct ArrowArray *array, ort_error *err) {
    ort_api_call call = ort_enter(options);
    ort_grid *grid;
    ort_status status = ort_grid_of_dataset(dataset, call.options->subset.operation.query.threads, &grid, err);
    if (status != ORTHANT_OK) return ort_leave(&call, status);
    status = ort_arrow_export(describe, &(request){grid, variable, rank, start, size}, schema, array, err);
    grid->close(grid);
    return ort_leave(&call, status);
}
