#include "abstracts/definitions/follow.h"

#include <string.h>

#include "abstracts/definitions/view.h"
#include "abstracts/kind.h"

/* Without its values, a replaced variable still tells the type, the units and the loss that new steps must have. It
 * takes the layout of its replacement, since a subset may have changed the lengths. */
static void put_without_values(ort_scope *scope, ort_dataset *view, const ort_dataset *owner,
                               const ort_column *replaced) {
    const ort_column *shown = ort_column_named(scope, view, replaced->name);
    bool fits = shown && shown->facts.rank == replaced->facts.rank && ort_variable_grows(view, shown);
    for (unsigned d = 0; fits && d < shown->facts.rank; d++)
        fits = strcmp(view->dimensions[shown->facts.dimensions[d]].name,
                      owner->dimensions[replaced->facts.dimensions[d]].name) == 0;
    ort_column fitted = *replaced;
    if (fits) fitted.layout = shown->layout;
    if (fits) ort_view_put(view, owner, &fitted);
    else ort_view_remove(view, replaced->name);
}

static void undo(ort_scope *scope, ort_dataset *view, const ort_definition *definition) {
    const ort_column *replaced = ort_column_named(scope, definition->replaced, definition->name);
    if (!replaced) ort_view_remove(view, definition->name);
    else if (view->is_grid && ort_column_is_empty(replaced))
        put_without_values(scope, view, definition->replaced, replaced);
    else ort_view_put(view, definition->replaced, replaced);
}

/* Files may go on with a column that a program added, as they may with any other. */
static bool is_as_stored(const ort_definition_list *list, const ort_definition *definition) {
    return !definition->script && !definition->replaced && ort_definition_from(list, 0, definition->name) == definition;
}

ort_dataset *ort_before_definitions(ort_scope *scope, ort_dataset *dataset, const ort_definition_list *list) {
    ort_dataset *view = ort_view_whole(scope, dataset);
    for (size_t i = list->count; i--;)
        if (!is_as_stored(list, &list->items[i])) undo(scope, view, &list->items[i]);
    return view;
}

/* A view with only the column that the definition at `position` gave in the base version, if that has it. */
static ort_dataset *earlier_result(const ort_following *self, size_t position) {
    const char *name = self->list->items[position].name;
    ort_dataset *view = ort_view_empty(self->scope, self->base);
    const ort_column *shown = ort_column_named(self->scope, self->base, name);
    if (shown && !self->list->items[position].is_dropped) ort_view_put(view, self->base, shown);
    for (size_t i = self->list->count; --i > position;)
        if (strcmp(self->list->items[i].name, name) == 0) undo(self->scope, view, &self->list->items[i]);
    return view;
}

/* Rows or cells that hold something. */
static uint64_t filled(const ort_dataset *dataset, const ort_column *column) {
    if (!column) return 0;
    const ort_abstract *all = &column->streams->root.abstract;
    return dataset->is_grid ? ort_abstract_known(all) : all->rows - all->absent;
}

static bool has_new_values(const ort_following *self, const char *name) {
    return filled(self->now, ort_column_named(self->scope, self->now, name)) >
           filled(self->before, ort_column_named(self->scope, self->before, name));
}

/* Whether the files have values under a definition's name, which the first definition of that name takes. */
static bool do_files_bring(const ort_following *self, const ort_definition *definition) {
    return ort_definition_from(self->list, 0, definition->name) == definition && has_new_values(self, definition->name);
}

/* A column that the script reads, and of which the append has brought nothing. */
static const char *lacking_source(const ort_following *self, const ort_kept_script *script) {
    for (size_t i = 0; i < json_array_size(script->reads); i++) {
        const char *name = json_string_value(json_array_get(script->reads, i)) ?: "";
        if (self->now->is_grid ? !ort_column_named(self->scope, self->now, name) : !has_new_values(self, name))
            return name;
    }
    return NULL;
}

static ort_status attempt(const ort_turn *turn, void (*task)(ort_scope *, const void *)) {
    const ort_scope *scope = turn->all->scope;
    return ort_scope_run(&(ort_scope){scope->threads, scope->on_message, scope->context}, task, turn,
                         ort_scope_error(scope));
}

static _Noreturn void refuse(const ort_turn *turn, ort_status status) {
    ort_scope *scope = turn->all->scope;
    if (status != ORTHANT_INTERRUPTED && status != ORTHANT_NO_MEMORY)
        ort_error_prefix(ort_scope_error(scope),
                         "nothing was appended, since '%s' cannot be computed ('orthant drop' removes it)",
                         turn->definition->name);
    ort_trap_raise(&scope->trap, status == ORTHANT_INVALID ? ORTHANT_BAD_DATA : status);
}

static _Noreturn void refuse_because(const ort_turn *turn, const char *reason) {
    refuse(turn, ort_fail(ort_scope_error(turn->all->scope), ORTHANT_BAD_DATA, "%s", reason));
}

/* A variable that cannot be computed would go on showing what came from the old values. */
static void check_nothing_is_corrected(const ort_turn *turn, const char *reason) {
    const ort_following *self = turn->all;
    for (size_t i = 0; self->now->is_grid && !self->kept_steps && i < self->before->column_count; i++) {
        const ort_column *variable;
        ORTHANT_DO(self->scope, ort_dataset_column(self->before, i, &variable, ort_scope_error(self->scope)));
        if (ort_changes_old_steps(self->scope, self, variable->name))
            refuse_because(turn, ort_scope_print(self->scope, "%s, and the files change '%s'", reason, variable->name));
    }
}

static bool has_grown(const ort_turn *turn) {
    const ort_dataset *before = turn->all->before, *now = turn->all->now;
    if (!now->is_grid) return ort_dataset_rows(now) > ort_dataset_rows(before);
    const ort_column *variable = ort_column_named(turn->all->scope, turn->earlier, turn->definition->name);
    return variable && ort_variable_grows(before, variable) && now->growing >= 0 &&
           now->dimensions[now->growing].length > before->dimensions[before->growing].length;
}

static void leave_absent(const ort_turn *turn, const char *reason) {
    const ort_following *self = turn->all;
    const ort_definition *definition = turn->definition;
    check_nothing_is_corrected(turn, reason);
    bool is_brought = do_files_bring(self, definition);
    if (is_brought && !is_as_stored(self->list, definition))
        refuse_because(turn, ort_scope_print(self->scope, "%s, and the files' own values of it would be %s", reason,
                                             definition->replaced ? "mixed with converted ones" : "lost"));
    if (!has_grown(turn)) return;
    if (!is_brought && !definition->is_dropped)
        ort_buffer_print(self->notes, "'%s' is absent from the new %s: %s%c", definition->name,
                         self->now->is_grid ? "steps" : "events", reason, 0);
    if (is_as_stored(self->list, definition)) return;
    ort_status status = attempt(turn, self->now->is_grid ? ort_skip_steps : ort_skip_events);
    if (status != ORTHANT_OK) refuse(turn, status);
}

static void compute(const ort_turn *turn) {
    const ort_following *self = turn->all;
    const ort_definition *definition = turn->definition;
    ort_status status = attempt(turn, self->now->is_grid ? ort_compute_steps : ort_compute_events);
    if (status == ORTHANT_OK) {
        if (!definition->replaced && do_files_bring(self, definition))
            ort_buffer_print(self->notes, "'%s' is computed by its definition, and not taken from the files%c",
                             definition->name, 0);
        return;
    }
    bool may_lack = status == ORTHANT_INVALID || (status == ORTHANT_BAD_DATA && !self->now->is_grid);
    const char *source = may_lack ? lacking_source(self, definition->script) : NULL;
    if (!source) refuse(turn, status);
    leave_absent(turn, ort_scope_print(self->scope, "its script reads '%s', which the files lack", source));
}

/* Puts the column of this name in `from` into the view, or else takes the view's out. */
static void take_over(ort_scope *scope, ort_dataset *view, ort_dataset *from, const char *name) {
    const ort_column *column = ort_column_named(scope, from, name);
    if (column) ort_view_put(view, from, column);
    else ort_view_remove(view, name);
}

static void follow(ort_following *self, size_t position) {
    ort_scope *scope = self->scope;
    ort_definition *definition = &self->list->items[position];
    ort_stage stage = {self->objects};
    bool is_rewritten = false;
    ort_turn turn = {self, definition, earlier_result(self, position), &stage, &is_rewritten};
    if (definition->script) compute(&turn);
    else leave_absent(&turn, "the dataset has no script for it");
    if (is_as_stored(self->list, definition)) return;

    const ort_column *kept = ort_column_named(scope, definition->replaced, definition->name),
                     *grown = ort_column_named(scope, self->now, definition->name);
    if (kept && grown && !ort_column_is_empty(kept)) ort_definition_replaces(scope, definition, self->now, grown);
    if (is_rewritten) ort_scope_set(scope, self->rewritten, definition->name, json_true());
    take_over(scope, self->now,
              stage.manifest.size ? ort_scope_child(scope, self->base, &stage.manifest) : turn.earlier,
              definition->name);
    take_over(scope, self->before, turn.earlier, definition->name);
}

/* An append may first write some stored columns anew. */
static void note_revised(const ort_following *self) {
    for (size_t i = 0; i < self->before->column_count; i++) {
        const ort_column *column;
        ORTHANT_DO(self->scope, ort_dataset_column(self->before, i, &column, ort_scope_error(self->scope)));
        const ort_column *twin = ort_column_named(self->scope, self->base, column->name);
        if (twin && ort_named_digest(self->base, twin) != ort_named_digest(self->before, column) &&
            !ort_definition_from(self->list, 0, column->name))
            ort_scope_set(self->scope, self->rewritten, column->name, json_true());
    }
}

ort_dataset *ort_follow_definitions(ort_following *self, ort_dataset *stored, ort_dataset *grown) {
    self->rewritten = ort_scope_parse(self->scope, NULL);
    self->before = ort_view_whole(self->scope, stored);
    self->now = ort_view_whole(self->scope, grown);
    note_revised(self);
    for (size_t i = 0; i < self->list->count; i++) follow(self, i);
    for (size_t i = 0; i < self->list->count; i++) {
        const ort_definition *definition = &self->list->items[i];
        if (definition->is_dropped && !ort_definition_from(self->list, i + 1, definition->name))
            ort_view_remove(self->now, definition->name);
    }
    ORTHANT_DO(self->scope, ort_buffer_status(self->notes, ort_scope_error(self->scope)));
    return self->now;
}
