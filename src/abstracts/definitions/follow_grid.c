/* A defined variable of a grid, from the first step whose value an append or a correction may have changed. */
#include <math.h>

#include "abstracts/definitions/changes.h"
#include "abstracts/definitions/follow.h"
#include "abstracts/definitions/view.h"
#include "views/computed.h"
#include "write/grid_writer.h"
#include "write/output.h"

static uint64_t steps_of(const ort_dataset *grid) {
    return grid->growing < 0 ? 0 : grid->dimensions[grid->growing].length;
}

bool ort_changes_old_steps(ort_scope *scope, const ort_following *all, const char *name) {
    const ort_column *before = ort_column_named(scope, all->before, name),
                     *now = ort_column_named(scope, all->now, name);
    if (!now) return false;
    bool grows = ort_variable_grows(all->now, now);
    if (!before) return !grows || !all->kept_steps;
    uint64_t first = ort_first_changed_step(scope, all->base->store, before, now);
    return grows ? first < steps_of(all->before) : first != ORTHANT_UNCHANGED;
}

/* `target` gets the grid, by way of the turn's stage. */
static void write_to(ort_scope *scope, const ort_turn *turn, ort_dataset *target, ort_grid *grid,
                     ort_grid_options options) {
    ort_buffer *provenance = ort_scope_buffer(scope);
    ort_buffer_print(provenance, "{}");
    options.spread = -1;
    options.memory = turn->all->memory;
    options.threads = scope->threads;
    target->stage = turn->stage;
    ORTHANT_DO(scope, ort_grid_write(target, grid, &options, provenance, NULL, ort_scope_error(scope)));
}

/* A grid without variables, with the dimensions of the next version but only its steps from `first` on. */
static ort_assembly *later_steps(ort_scope *scope, const ort_dataset *now, uint64_t first) {
    ort_assembly *assembly = ort_assembly_make(scope, "{}");
    for (size_t d = 0; d < now->dimension_count; d++)
        ort_assembly_dimension(assembly, now->dimensions[d].name,
                               now->dimensions[d].length - ((int)d == now->growing ? first : 0));
    assembly->grid.growing = now->growing;
    return assembly;
}

void ort_skip_steps(ort_scope *scope, const void *context) {
    const ort_turn *turn = context;
    write_to(scope, turn, ort_view_whole(scope, turn->earlier),
             &later_steps(scope, turn->all->now, steps_of(turn->all->before))->grid,
             (ort_grid_options){ORTHANT_GRID_APPEND});
}

typedef struct tail {
    ort_computed *value;
    int along;
    uint64_t first;
} tail;

static ort_status read_tail(void *context, const ort_box *box, void *out, uint8_t *states, ort_error *err) {
    const tail *self = context;
    ort_box moved = *box;
    moved.start[self->along] += self->first;
    return ort_computed_read(self->value, &moved, out, states, err);
}

static void write_tail(ort_scope *scope, const ort_turn *turn, tail *from) {
    ort_grid_variable variable = from->value->variable;
    variable.name = turn->definition->name;
    ort_dataset *target = ort_view_whole(scope, turn->earlier);
    const ort_column *earlier = ort_column_named(scope, target, variable.name);
    if (earlier && fmax(variable.facts.loss.bound, earlier->facts.loss.bound) > 0) {
        /* The bound must hold for the old steps and the new. */
        ort_column widened = *earlier;
        if (variable.facts.loss.bound > earlier->facts.loss.bound) widened.facts.loss = variable.facts.loss;
        double error = variable.facts.loss.error;
        variable.facts.loss = widened.facts.loss;
        variable.facts.loss.error = error;
        ort_view_put(target, target, &widened);
    }
    ort_assembly *assembly = later_steps(scope, turn->all->now, from->first);
    ort_assembly_add(assembly, variable, read_tail, from);
    write_to(scope, turn, target, &assembly->grid,
             (ort_grid_options){ORTHANT_GRID_APPEND, .replaced_steps = steps_of(turn->all->before) - from->first});
}

static void write_whole(ort_scope *scope, const ort_turn *turn, ort_computed *value) {
    ort_dataset *now = turn->all->now, *target = ort_view_whole(scope, now);
    ort_grid *grid = ort_scope_grid(scope, now);
    ort_assembly *assembly = ort_assembly_make(scope, "{}");
    ort_computed_locate_like(value, grid, grid);
    ort_computed_add(value, turn->definition->name, grid, assembly);
    write_to(scope, turn, target, &assembly->grid, (ort_grid_options){ORTHANT_GRID_ADD});
}

static int growing_in_loop(const ort_program *program, const ort_dataset *grid) {
    for (unsigned d = 0; d < program->space.rank; d++)
        if (program->space.dimensions[d].number == grid->growing) return (int)d;
    return -1;
}

typedef struct comparing {
    const ort_turn *turn;
    const ort_runnable *script;
    const ort_program *program;
    uint64_t *first;
} comparing;

static void compare(ort_scope *scope, const void *context) {
    const comparing *self = context;
    const ort_following *all = self->turn->all;
    const ort_runnable *before = ort_kept_as_before(scope, self->turn->definition->script, self->script, all->before);
    if (before)
        *self->first = ort_first_changed_value(scope, ort_scope_compile(scope, all->before, before, ORTHANT_GOAL_VALUE),
                                               self->program, growing_in_loop(self->program, all->now));
}

/* If the earlier versions cannot be compared with the new ones, everything is computed again. */
static uint64_t first_to_compute(ort_scope *scope, const ort_turn *turn, const ort_runnable *script,
                                 const ort_program *program) {
    uint64_t first = 0;
    ort_status status = ort_scope_run(&(ort_scope){scope->threads}, compare,
                                      &(comparing){turn, script, program, &first}, ort_scope_error(scope));
    if (status == ORTHANT_INTERRUPTED || status == ORTHANT_NO_MEMORY) ORTHANT_DO(scope, status);
    return first;
}

static _Noreturn void refuse_without_history(ort_scope *scope, const char *what) {
    ort_raise(scope, ORTHANT_BAD_DATA, "a drop or a subset has taken away what it was computed from, and %s", what);
}

/* Only new steps can be computed, and only from new steps. */
static uint64_t first_without_history(ort_scope *scope, const ort_turn *turn, const ort_program *program) {
    const ort_following *all = turn->all;
    const ort_kept_script *kept = turn->definition->script;
    for (size_t i = 0; i < json_array_size(kept->reads); i++) {
        const char *name = json_string_value(json_array_get(kept->reads, i)) ?: "";
        if (ort_changes_old_steps(scope, all, name))
            refuse_without_history(scope, ort_scope_print(scope, "the files change '%s' there", name));
    }
    if (growing_in_loop(program, all->now) < 0)
        return ort_column_named(scope, turn->earlier, turn->definition->name) ? ORTHANT_UNCHANGED : 0;
    if (steps_of(all->now) == steps_of(all->before)) return ORTHANT_UNCHANGED;
    if (program->moves_along_growing) refuse_without_history(scope, "it reads other steps");
    return steps_of(all->before);
}

void ort_compute_steps(ort_scope *scope, const void *context) {
    const ort_turn *turn = context;
    ort_dataset *now = turn->all->now;
    ort_kept_script *kept = turn->definition->script;
    const ort_runnable *script = ort_kept_open(scope, kept, now, "its script");
    if (turn->definition->lacks_history) ort_kept_check_others_only_grew(scope, kept, script);
    const ort_program *program = ort_scope_compile(scope, now, script, ORTHANT_GOAL_VALUE);
    uint64_t first = turn->definition->lacks_history ? first_without_history(scope, turn, program)
                                                     : first_to_compute(scope, turn, script, program);
    if (first != ORTHANT_UNCHANGED) {
        ort_computed *value = ort_computed_open_from(scope, now, script->text, &script->options, first);
        if (first) write_tail(scope, turn, &(tail){value, growing_in_loop(program, now), first});
        else write_whole(scope, turn, value);
        *turn->is_rewritten = first < steps_of(turn->all->before);
    }
    ort_kept_note_others(scope, kept, now, script, program);
}
