#include "abstracts/definitions/list.h"

#include <string.h>

#include "abstracts/definitions/history.h"
#include "abstracts/definitions/view.h"
#include "abstracts/kind.h"

void ort_definitions_push(ort_scope *scope, ort_definition_list *list, ort_definition definition) {
    if (!(list->count & (list->count - 1))) {
        ort_definition *larger = ort_scope_zeroed(scope, 2 * list->count + 1, sizeof *larger);
        list->items = list->count ? memcpy(larger, list->items, list->count * sizeof *larger) : larger;
    }
    list->items[list->count++] = definition;
}

ort_definition *ort_definition_from(const ort_definition_list *list, size_t first, const char *name) {
    for (size_t i = first; i < list->count; i++)
        if (strcmp(list->items[i].name, name) == 0) return &list->items[i];
    return NULL;
}

void ort_definition_replaces(ort_scope *scope, ort_definition *definition, const ort_dataset *owner,
                             const ort_column *column) {
    ort_dataset *replaced = ort_view_empty(scope, owner);
    ort_view_put(replaced, owner, column);
    definition->replaced = replaced;
    definition->replaced_is_stored = false;
}

void ort_definitions_add(ort_scope *scope, ort_definition_list *list, ort_dataset *dataset, const char *name,
                         ort_kept_script *script, bool keeps_values) {
    ort_definition added = {name, script};
    const ort_column *existing = ort_column_named(scope, dataset, name);
    if (existing)
        ort_definition_replaces(scope, &added, dataset, keeps_values ? existing : ort_column_emptied(scope, existing));
    ort_definitions_push(scope, list, added);
}

/* ---- Loading and storing */

static _Noreturn void refuse_record(ort_scope *scope, const ort_dataset *dataset) {
    ort_trap_raise(&scope->trap, ort_ref_damaged(dataset->store, &dataset->named_list, "not a list of definitions",
                                                 ort_scope_error(scope)));
}

/* The reference that `number` names, and the next `more` ones. */
static const ort_ref *ref_at(ort_scope *scope, const ort_dataset *dataset, const json_t *number, const ort_ref *refs,
                             size_t count, size_t more) {
    uint64_t place = (uint64_t)json_integer_value(number);
    if (place >= count || count - place <= more) refuse_record(scope, dataset);
    return &refs[place];
}

static void read_list(ort_scope *scope, ort_dataset *dataset, const ort_named *record, const json_t *entries,
                      ort_definition_list *out) {
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i), *script = json_object_get(entry, "script"),
                     *replaced = json_object_get(entry, "replaced");
        ort_definition read = {json_string_value(json_object_get(entry, "name")), .replaced_is_stored = true,
                               .is_dropped = json_is_true(json_object_get(entry, "dropped")),
                               .lacks_history = json_is_true(json_object_get(entry, "lacks_history"))};
        if (!read.name) refuse_record(scope, dataset);
        if (script) {
            const ort_ref *refs = ref_at(scope, dataset, script, record->pieces, record->piece_count, 1);
            ort_kept_script kept = {{refs[0], refs[1]},
                                    .store = dataset->store,
                                    .reads = json_object_get(entry, "reads"),
                                    .with = json_object_get(entry, "with")};
            if (!json_is_array(kept.reads) || !json_is_object(kept.with)) refuse_record(scope, dataset);
            read.script = ort_scope_copy(scope, &kept, sizeof kept);
        }
        if (replaced) {
            read.replaced = ort_scope_child(scope, dataset,
                                            ref_at(scope, dataset, replaced, record->children, record->child_count, 0));
            if (read.replaced->is_grid != dataset->is_grid || !ort_column_named(scope, read.replaced, read.name))
                refuse_record(scope, dataset);
        }
        ort_definitions_push(scope, out, read);
    }
}

ort_definitions *ort_definitions_stored(ort_scope *scope, ort_dataset *dataset) {
    ort_definitions *self = ort_scope_zeroed(scope, 1, sizeof *self);
    const ort_named *record;
    ORTHANT_DO(scope, ort_named_definitions(dataset, &record, ort_scope_error(scope)));
    if (!record) return self;
    const json_t *facts = ort_scope_parse(scope, record->facts);
    read_list(scope, dataset, record, json_object_get(facts, "columns"), &self->columns);
    read_list(scope, dataset, record, json_object_get(facts, "regions"), &self->regions);
    return self;
}

ort_definitions *ort_definitions_load(ort_scope *scope, ort_dataset *dataset) {
    ort_definitions *self = ort_definitions_stored(scope, dataset);
    if (!self->columns.count) ort_definitions_from_history(scope, dataset, &self->columns);
    return self;
}

typedef struct storing {
    ort_scope *scope;
    ort_object_writer *objects;
    ort_buffer *pieces, *children;
} storing;

static json_t *add_refs(ort_buffer *list, const ort_ref *refs, size_t count) {
    size_t place = list->size / sizeof *refs;
    ort_buffer_add(list, refs, count * sizeof *refs);
    return json_integer((json_int_t)place);
}

static ort_ref store_replaced(const storing *self, const ort_definition *definition) {
    if (definition->replaced_is_stored) return definition->replaced->manifest;
    ort_buffer *provenance = ort_scope_buffer(self->scope);
    ort_buffer_print(provenance, "{}");
    ort_contents contents = ort_view_contents(definition->replaced, provenance);
    ort_ref manifest;
    ORTHANT_DO(self->scope, ort_manifest_write(&(ort_dataset){0}, self->objects, &contents, NULL, &manifest,
                                               ort_scope_error(self->scope)));
    return manifest;
}

static json_t *write_list(const storing *self, const ort_definition_list *list) {
    ort_scope *scope = self->scope;
    json_t *entries = ort_scope_json(scope, json_array());
    for (size_t i = 0; i < list->count; i++) {
        const ort_definition *definition = &list->items[i];
        ort_kept_script *script = definition->script;
        json_t *entry = json_pack("{ss}", "name", definition->name);
        ort_scope_append(scope, entries, entry);
        if (script) {
            ort_kept_store(scope, script, self->objects);
            ort_scope_set(scope, entry, "script", add_refs(self->pieces, script->refs, ORTHANT_COUNT(script->refs)));
            ort_scope_set(scope, entry, "reads", json_incref(script->reads));
            ort_scope_set(scope, entry, "with", json_incref(script->with));
        }
        if (definition->replaced) {
            ort_ref manifest = store_replaced(self, definition);
            ort_scope_set(scope, entry, "replaced", add_refs(self->children, &manifest, 1));
        }
        if (definition->is_dropped) ort_scope_set(scope, entry, "dropped", json_true());
        if (definition->lacks_history) ort_scope_set(scope, entry, "lacks_history", json_true());
    }
    return json_incref(entries);
}

ort_named ort_definitions_store(ort_scope *scope, ort_definitions *definitions, ort_object_writer *objects) {
    storing self = {scope, objects, ort_scope_buffer(scope), ort_scope_buffer(scope)};
    json_t *facts = ort_scope_parse(scope, NULL);
    ort_scope_set(scope, facts, "columns", write_list(&self, &definitions->columns));
    ort_scope_set(scope, facts, "regions", write_list(&self, &definitions->regions));
    ORTHANT_DO(scope, ort_buffer_status(self.pieces, ort_scope_error(scope)));
    ORTHANT_DO(scope, ort_buffer_status(self.children, ort_scope_error(scope)));
    return (ort_named){ORTHANT_DEFINITIONS_NAME,
                       "definitions",
                       "{}",
                       ort_scope_dump(scope, facts),
                       .children = (ort_ref *)self.children->bytes,
                       .pieces = (ort_ref *)self.pieces->bytes,
                       .child_count = self.children->size / sizeof(ort_ref),
                       .piece_count = self.pieces->size / sizeof(ort_ref)};
}

/* ---- After columns have gone */

static bool keeps_replaced_values(ort_scope *scope, const ort_definition *definition) {
    const ort_column *column = ort_column_named(scope, definition->replaced, definition->name);
    return column && !ort_column_is_empty(column);
}

static void forget_replaced_values(ort_scope *scope, ort_definition *definition) {
    const ort_column *column = ort_column_named(scope, definition->replaced, definition->name);
    if (column) ort_definition_replaces(scope, definition, definition->replaced, ort_column_emptied(scope, column));
}

ort_definition_list *ort_definitions_for_copy(ort_scope *scope, ort_dataset *source, bool is_whole) {
    ort_definition_list *list = &ort_definitions_load(scope, source)->columns;
    for (size_t i = 0; i < list->count; i++) {
        forget_replaced_values(scope, &list->items[i]);
        list->items[i].lacks_history |= source->is_grid && !is_whole;
    }
    return list;
}

/* Whether the version still has the values that a column had just before the definition at `position`. */
static bool has_values(ort_scope *scope, const ort_definition_list *list, size_t position, const char *name,
                       ort_dataset *version) {
    const ort_definition *next = ort_definition_from(list, position, name);
    return next ? keeps_replaced_values(scope, next) : ort_column_named(scope, version, name) != NULL;
}

static bool has_history(ort_scope *scope, const ort_definition_list *list, size_t position, ort_dataset *version) {
    const ort_definition *definition = &list->items[position];
    const json_t *reads = definition->script ? definition->script->reads : NULL;
    for (size_t i = 0; i < json_array_size(reads); i++)
        if (!has_values(scope, list, position, json_string_value(json_array_get(reads, i)) ?: "", version))
            return false;
    return has_values(scope, list, position + 1, definition->name, version);
}

/* Whether the dataset shows what the definition gives, or a later definition reads it. */
static bool is_needed(const ort_definition_list *list, size_t position) {
    const ort_definition *definition = &list->items[position];
    for (size_t i = position + 1; i < list->count; i++) {
        if (ort_kept_reads(list->items[i].script, definition->name)) return true;
        if (strcmp(list->items[i].name, definition->name) == 0) return false;
    }
    return !definition->is_dropped;
}

static void remove_at(ort_definition_list *list, size_t position) {
    ort_definition *removed = &list->items[position], *next = ort_definition_from(list, position + 1, removed->name);
    if (next) {
        next->replaced = removed->replaced;
        next->replaced_is_stored = removed->replaced_is_stored;
    }
    memmove(removed, removed + 1, (--list->count - position) * sizeof *removed);
}

void ort_definitions_settle(ort_scope *scope, ort_definition_list *list, ort_dataset *version) {
    for (size_t i = list->count; i--;) {
        ort_definition *definition = &list->items[i];
        if (!ort_column_named(scope, version, definition->name)) {
            definition->is_dropped = true;
            if (keeps_replaced_values(scope, definition)) forget_replaced_values(scope, definition);
        }
        if (!is_needed(list, i)) remove_at(list, i);
    }
    for (size_t i = 0; version->is_grid && i < list->count; i++)
        list->items[i].lacks_history |= !has_history(scope, list, i, version);
}
