#include "abstracts/definitions/kept_script.h"

#include <inttypes.h>
#include <string.h>

#include "abstracts/definitions/changes.h"
#include "abstracts/definitions/view.h"
#include "abstracts/kind.h"
#include "dataset/deferred.h"
#include "dataset/named.h"
#include "dataset/versions.h"
#include "exec/prepared.h"
#include "formats/in/reading.h"

enum { TEXT, FILES };

static void close_dataset(void *dataset) { ort_dataset_close(dataset); }

ort_program *ort_scope_compile(ort_scope *scope, ort_dataset *dataset, const ort_runnable *script, ort_goal goal) {
    ort_query_options options = script->options;
    options.on_warning = NULL;
    return ort_last_pass(ort_scope_prepare(scope, dataset, script->text, goal, &options))->program;
}

static json_t *text_of(const char *text) { return ort_json_text(text, strlen(text)); }
static const char *text_in(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

/* ---- Keeping */

static bool is_column_of(ort_scope *scope, ort_dataset *dataset, const ort_column *column) {
    return column && ort_column_named(scope, dataset, column->name) == column;
}

static const char *digest_text(ort_scope *scope, const ort_dataset *grid, const ort_column *variable) {
    return ort_scope_print(scope, "%016" PRIx64, ort_named_digest(grid, variable));
}

static bool is_same_dataset(const ort_dataset *a, const ort_dataset *b) {
    return a->store == b->store || strcmp(ort_store_absolute(a->store).text, ort_store_absolute(b->store).text) == 0;
}

static void note_place(ort_scope *scope, json_t *entry, const ort_dataset *other, const ort_dataset *dataset) {
    if (other->source) {
        json_t *files = ort_scope_json(scope, json_array());
        for (size_t i = 0; i < other->source->path_count; i++)
            ort_scope_append(scope, files, text_of(other->source->paths[i]));
        ort_scope_set(scope, entry, "files", json_incref(files));
        return;
    }
    bool names_version = other->is_pinned && !other->abstract;
    if (names_version) ort_scope_set(scope, entry, "version", json_integer((json_int_t)other->version));
    if (other->abstract) ort_scope_set(scope, entry, "abstract", text_of(other->abstract));
    if (names_version || !is_same_dataset(other, dataset))
        ort_scope_set(scope, entry, "location", text_of(ort_store_absolute(other->store).text));
}

static bool is_own(const json_t *entry) {
    return !json_object_get(entry, "location") && !json_object_get(entry, "files");
}

void ort_kept_note_others(ort_scope *scope, ort_kept_script *kept, ort_dataset *dataset, const ort_runnable *script,
                          const ort_program *program) {
    for (size_t i = 0; i < script->options.other_count; i++) {
        const ort_named_dataset *other = &script->options.others[i];
        json_t *entry = json_object_get(kept->with, other->name), *digests = ort_scope_parse(scope, NULL);
        if (!entry) {
            ort_scope_set(scope, kept->with, other->name, entry = json_object());
            note_place(scope, entry, other->dataset, dataset);
        }
        for (size_t v = 0; v < program->variable_count; v++) {
            const ort_column *variable = program->variables[v];
            if (!is_column_of(scope, other->dataset, variable)) continue;
            ort_scope_set(scope, digests, variable->name, json_string(digest_text(scope, other->dataset, variable)));
            if (is_own(entry) && !ort_kept_reads(kept, variable->name))
                ort_scope_append(scope, kept->reads, json_string(variable->name));
        }
        const ort_ref *manifest = &other->dataset->manifest;
        ort_scope_set(scope, entry, "digests", json_incref(digests));
        ort_scope_set(scope, entry, "manifest",
                      json_pack("[IIII]", (json_int_t)manifest->object, (json_int_t)manifest->offset,
                                (json_int_t)manifest->size, (json_int_t)manifest->checksum));
    }
}

static void note_read(ort_scope *scope, ort_kept_script *kept, ort_dataset *dataset, const ort_column *column) {
    if (is_column_of(scope, dataset, column) && !ort_kept_reads(kept, column->name))
        ort_scope_append(scope, kept->reads, json_string(column->name));
}

static json_t *file_names(ort_scope *scope, const ort_buffer *files) {
    json_t *names = ort_scope_json(scope, json_array());
    for (ort_cursor cursor = ort_cursor_over(files); cursor.left && !cursor.failed;) {
        ort_scope_append(scope, names,
                         text_of(ort_trap_memory(&scope->trap, ort_arena_read_text(&scope->arena, &cursor))));
        ort_cursor_take(&cursor, ort_cursor_varint(&cursor));
    }
    return names;
}

ort_kept_script *ort_keep_script(ort_scope *scope, ort_dataset *dataset, const ort_runnable *script, ort_goal goal) {
    const ort_query_options *options = &script->options;
    const ort_program *program = ort_scope_compile(scope, dataset, script, goal);
    ort_kept_script *kept = ort_scope_zeroed(scope, 1, sizeof *kept);
    *kept = (ort_kept_script){.bytes = {ort_scope_buffer(scope), options->carried_files},
                              .reads = ort_scope_json(scope, json_array()),
                              .with = ort_scope_parse(scope, NULL)};
    for (size_t i = 0; i < program->variable_count; i++) note_read(scope, kept, dataset, program->variables[i]);
    for (size_t i = 0; i < program->stream_count; i++) note_read(scope, kept, dataset, program->streams[i].column);
    ort_kept_note_others(scope, kept, dataset, script, program);

    json_t *text = ort_scope_parse(scope, NULL), *settings = ort_scope_json(scope, json_array());
    for (size_t i = 0; i < options->setting_count; i++)
        ort_scope_append(scope, settings, text_of(options->settings[i]));
    ort_scope_set(scope, text, "script", text_of(script->text));
    ort_scope_set(scope, text, "set", json_incref(settings));
    ort_scope_set(scope, text, "files", json_incref(file_names(scope, options->carried_files)));
    ort_buffer_print(kept->bytes[TEXT], "%s", ort_scope_dump(scope, text));
    ORTHANT_DO(scope, ort_buffer_status(kept->bytes[TEXT], ort_scope_error(scope)));
    return kept;
}

static ort_buffer *piece(ort_scope *scope, ort_kept_script *kept, size_t which) {
    if (kept->bytes[which]) return kept->bytes[which];
    ort_buffer *bytes = ort_scope_buffer(scope);
    if (kept->refs[which].size)
        ORTHANT_DO(scope, ort_ref_load(kept->store, &kept->refs[which], bytes, ort_scope_error(scope)));
    return bytes;
}

void ort_kept_store(ort_scope *scope, ort_kept_script *kept, ort_object_writer *objects) {
    if (kept->store == objects->store) return;
    for (size_t which = 0; which < ORTHANT_COUNT(kept->refs); which++) {
        const ort_buffer *bytes = piece(scope, kept, which);
        if (bytes->size) ORTHANT_DO(scope, ort_write_index(objects, bytes, &kept->refs[which], ort_scope_error(scope)));
    }
    kept->store = objects->store;
}

/* ---- Running it again */

json_t *ort_kept_text(ort_scope *scope, ort_kept_script *kept) {
    const ort_buffer *bytes = piece(scope, kept, TEXT);
    json_t *text =
        ort_scope_parse(scope, bytes->size ? ort_scope_print(scope, "%.*s", (int)bytes->size, bytes->bytes) : "");
    if (!text_in(text, "script"))
        ORTHANT_DO(scope, ort_ref_damaged(kept->store, &kept->refs[TEXT], "not a script", ort_scope_error(scope)));
    return text;
}

static const char **texts_of(ort_scope *scope, const json_t *array) {
    const char **texts = ort_scope_zeroed(scope, json_array_size(array), sizeof *texts);
    for (size_t i = 0; i < json_array_size(array); i++) texts[i] = json_string_value(json_array_get(array, i)) ?: "";
    return texts;
}

ort_file_opener ort_kept_file_opener;

static ort_status open_place(ort_scope *scope, const json_t *entry, ort_dataset *dataset, ort_dataset **out) {
    ort_error *err = ort_scope_error(scope);
    const json_t *files = json_object_get(entry, "files");
    const char *location = text_in(entry, "location"), *abstract = text_in(entry, "abstract");
    json_int_t version = json_integer_value(json_object_get(entry, "version"));
    if (json_array_size(files)) {
        ORTHANT_TRY(ort_kept_file_opener(texts_of(scope, files), json_array_size(files), out, err));
    } else if (location) {
        /* The slash keeps a folder's own '@' or '#' from being taken for a version or an abstract. */
        const char *suffix = version ? ort_scope_print(scope, "@%lld", version) : *location == '/' ? "/" : "";
        ORTHANT_TRY(ort_dataset_load(ort_scope_print(scope, "%s%s", location, suffix), out, err));
    } else if (abstract) {
        ort_ref manifest;
        ORTHANT_TRY(ort_named_locate(dataset, abstract, &manifest, err));
        ORTHANT_TRY(ort_version_open(dataset->store, &manifest, out, err));
    } else {
        *out = dataset;
        return ORTHANT_OK;
    }
    ort_scope_defer(scope, close_dataset, *out);
    return location && abstract ? ort_dataset_enter(*out, abstract, err) : ORTHANT_OK;
}

/* Raises only for what says nothing about the other grid. */
static bool could_open(ort_scope *scope, ort_status status) {
    if (status == ORTHANT_INTERRUPTED || status == ORTHANT_NO_MEMORY) ORTHANT_DO(scope, status);
    return status == ORTHANT_OK;
}

/* NULL if it has gone or cannot be read, and then the scope's error says why. */
static ort_dataset *open_other(ort_scope *scope, const json_t *entry, ort_dataset *dataset) {
    ort_dataset *other = NULL;
    return could_open(scope, open_place(scope, entry, dataset, &other)) ? other : NULL;
}

ort_runnable *ort_kept_open(ort_scope *scope, ort_kept_script *kept, ort_dataset *dataset, const char *name) {
    const json_t *text = ort_kept_text(scope, kept), *settings = json_object_get(text, "set");
    ort_named_dataset *others = ort_scope_zeroed(scope, json_object_size(kept->with), sizeof *others), *next = others;
    const char *key;
    json_t *entry;
    json_object_foreach(kept->with, key, entry) {
        *next = (ort_named_dataset){key, open_other(scope, entry, dataset)};
        if (!next++->dataset)
            ORTHANT_DO(scope, ort_wrap(ort_scope_error(scope), ORTHANT_INVALID, "it needs --with %s", key));
    }
    ort_runnable script = {text_in(text, "script"),
                           {name, texts_of(scope, settings), json_array_size(settings), others, (size_t)(next - others),
                            .threads = scope->threads, .on_warning = scope->on_message, .context = scope->context,
                            .carried_files = piece(scope, kept, FILES)}};
    return ort_scope_copy(scope, &script, sizeof script);
}

static bool has_changed(ort_scope *scope, const json_t *entry, ort_dataset *other) {
    const char *name;
    json_t *digest;
    json_object_foreach(json_object_get(entry, "digests"), name, digest) {
        const ort_column *variable = ort_column_named(scope, other, name);
        if (variable) ORTHANT_DO(scope, ort_dataset_complete(other, &variable, 1, ort_scope_error(scope)));
        if (!variable || strcmp(digest_text(scope, other, variable), json_string_value(digest) ?: "") != 0) return true;
    }
    return false;
}

/* NULL if gc has removed it. */
static ort_dataset *earlier_version(ort_scope *scope, const json_t *entry, ort_dataset *other) {
    const json_t *stored = json_object_get(entry, "manifest");
    uint64_t words[4];
    for (size_t i = 0; i < ORTHANT_COUNT(words); i++)
        words[i] = (uint64_t)json_integer_value(json_array_get(stored, i));
    ort_dataset *earlier;
    ort_ref manifest = {.object = words[0], .offset = words[1], .size = words[2], .checksum = words[3]};
    if (!could_open(scope, ort_version_open(other->store, &manifest, &earlier, ort_scope_error(scope)))) return NULL;
    ort_scope_defer(scope, close_dataset, earlier);
    return earlier->version >= other->head.oldest_version ? earlier : NULL;
}

ort_runnable *ort_kept_as_before(ort_scope *scope, const ort_kept_script *kept, const ort_runnable *now,
                                 ort_dataset *dataset) {
    ort_runnable *before = ort_scope_copy(scope, now, sizeof *now);
    ort_named_dataset *others = ort_scope_copy(scope, now->options.others, now->options.other_count * sizeof *others);
    before->options.others = others;
    for (ort_named_dataset *other = others; other < others + now->options.other_count; other++) {
        const json_t *entry = json_object_get(kept->with, other->name);
        if (is_own(entry)) other->dataset = dataset;
        else if (has_changed(scope, entry, other->dataset))
            other->dataset = earlier_version(scope, entry, other->dataset);
        if (!other->dataset) return NULL;
    }
    return before;
}

static bool has_only_grown(ort_scope *scope, const json_t *entry, ort_dataset *other) {
    ort_dataset *earlier = earlier_version(scope, entry, other);
    const char *name;
    json_t *digest;
    json_object_foreach(json_object_get(entry, "digests"), name, digest) {
        const ort_column *before = ort_column_named(scope, earlier, name), *now = ort_column_named(scope, other, name);
        if (!before || !now ||
            ort_first_changed_step(scope, other->store, before, now) < before->layout.extent[before->layout.growing])
            return false;
    }
    return true;
}

void ort_kept_check_others_only_grew(ort_scope *scope, const ort_kept_script *kept, const ort_runnable *now) {
    for (size_t i = 0; i < now->options.other_count; i++) {
        const ort_named_dataset *other = &now->options.others[i];
        const json_t *entry = json_object_get(kept->with, other->name);
        if (!is_own(entry) && has_changed(scope, entry, other->dataset) &&
            !has_only_grown(scope, entry, other->dataset))
            ort_raise(scope, ORTHANT_CONFLICT,
                      "its --with %s has changed since the earlier values were computed; define it anew", other->name);
    }
}

const char *ort_kept_changed_other(ort_scope *scope, const ort_kept_script *kept, ort_dataset *dataset) {
    const char *name;
    json_t *entry;
    json_object_foreach(kept->with, name, entry) {
        ort_dataset *other = open_other(scope, entry, dataset);
        if (other && has_changed(scope, entry, other)) return name;
    }
    return NULL;
}

bool ort_kept_reads(const ort_kept_script *kept, const char *column) {
    for (size_t i = 0; kept && i < json_array_size(kept->reads); i++)
        if (strcmp(json_string_value(json_array_get(kept->reads, i)) ?: "", column) == 0) return true;
    return false;
}

bool ort_kept_reads_own_abstract(const ort_kept_script *kept) {
    const char *name;
    json_t *entry;
    json_object_foreach(kept->with, name, entry) {
        if (is_own(entry) && json_object_get(entry, "abstract")) return true;
    }
    return false;
}
