#include "dataset/named.h"

#include <stdlib.h>
#include <string.h>

#include "dataset/texts.h"

static void write_refs(const ort_ref *refs, size_t count, ort_buffer *out) {
    ort_buffer_add_varint(out, count);
    for (size_t i = 0; i < count; i++) ort_ref_write(&refs[i], i ? &refs[i - 1] : NULL, out);
}

void ort_named_write(const ort_named *named, ort_buffer *out) {
    const char *texts[] = {named->name, named->kind, named->options, named->facts};
    for (size_t i = 0; i < ORTHANT_COUNT(texts); i++) ort_buffer_add_text(out, texts[i]);
    ort_buffer_add_varint(out, named->source_count);
    for (size_t i = 0; i < named->source_count; i++) {
        ort_buffer_add_text(out, named->sources[i].column);
        ort_buffer_add_u64(out, named->sources[i].digest);
    }
    write_refs(named->children, named->child_count, out);
    write_refs(named->pieces, named->piece_count, out);
}

/* Reads a count, and makes room for that many items. */
static void *read_count(ort_cursor *cursor, ort_arena *arena, size_t item_size, size_t *count) {
    *count = ort_cursor_varint(cursor);
    if ((cursor->failed |= *count > cursor->left)) *count = 0;
    return ort_arena_zeroed(arena, *count * item_size);
}

static ort_ref *read_refs(ort_cursor *cursor, ort_arena *arena, size_t *count) {
    ort_ref *refs = read_count(cursor, arena, sizeof *refs, count);
    for (size_t i = 0; refs && i < *count; i++) refs[i] = ort_ref_read(cursor, i ? &refs[i - 1] : NULL);
    return refs;
}

/* False without memory. */
static bool read_record(ort_cursor *cursor, ort_arena *arena, ort_named *out) {
    out->name = ort_read_utf8(arena, cursor);
    out->kind = ort_read_utf8(arena, cursor);
    out->options = ort_read_json_object(arena, cursor);
    out->facts = ort_read_json_object(arena, cursor);
    if (!out->name || !out->kind || !out->options || !out->facts) return false;
    if (!(out->sources = read_count(cursor, arena, sizeof *out->sources, &out->source_count))) return false;
    for (size_t i = 0; i < out->source_count; i++) {
        if (!(out->sources[i].column = ort_read_utf8(arena, cursor))) return false;
        out->sources[i].digest = ort_cursor_u64(cursor);
    }
    out->children = read_refs(cursor, arena, &out->child_count);
    out->pieces = read_refs(cursor, arena, &out->piece_count);
    return out->children && out->pieces;
}

static ort_status parse_list(ort_dataset *dataset, ort_cursor cursor, ort_error *err) {
    size_t count;
    ort_named *list = read_count(&cursor, &dataset->arena, sizeof *list, &count);
    if (!list) return ort_no_memory(err);
    for (size_t i = 0; i < count; i++)
        if (!read_record(&cursor, &dataset->arena, &list[i])) return ort_no_memory(err);
    if (cursor.failed || cursor.left)
        return ort_ref_damaged(dataset->store, &dataset->named_list, "not a list of abstracts", err);
    dataset->named = list;
    dataset->named_count = count;
    return ORTHANT_OK;
}

ort_status ort_named_list(ort_dataset *dataset, const ort_named **out, size_t *count, ort_error *err) {
    if (!dataset->named && dataset->named_list.size) {
        ort_buffer bytes = {0};
        ort_status status = ort_ref_load(dataset->store, &dataset->named_list, &bytes, err);
        if (status == ORTHANT_OK) status = parse_list(dataset, ort_cursor_over(&bytes), err);
        ort_buffer_free(&bytes);
        ORTHANT_TRY(status);
    }
    *out = dataset->named;
    *count = dataset->named_count;
    *count -= dataset->named && *count && strcmp(dataset->named[*count - 1].name, ORTHANT_DEFINITIONS_NAME) == 0;
    return ORTHANT_OK;
}

ort_status ort_named_definitions(ort_dataset *dataset, const ort_named **out, ort_error *err) {
    const ort_named *list;
    size_t count;
    ORTHANT_TRY(ort_named_list(dataset, &list, &count, err));
    *out = count < dataset->named_count ? &list[count] : NULL;
    return ORTHANT_OK;
}

ort_status ort_named_find(ort_dataset *dataset, const char *name, const ort_named **out, ort_error *err) {
    const ort_named *list;
    size_t count;
    *out = NULL;
    ORTHANT_TRY(ort_named_list(dataset, &list, &count, err));
    for (size_t i = 0; i < count; i++)
        if (strcmp(list[i].name, name) == 0) *out = &list[i];
    return ORTHANT_OK;
}

ort_status ort_named_require(ort_dataset *dataset, const char *name, const ort_named **out, ort_error *err) {
    bool is_current;
    ORTHANT_TRY(ort_named_find(dataset, name, out, err));
    if (!*out)
        return ort_fail(err, ORTHANT_NOT_FOUND, "'%s' has no abstract '%s'; 'orthant info' lists them",
                        dataset->store->location, name);
    ORTHANT_TRY(ort_named_is_current(dataset, *out, &is_current, err));
    if (is_current) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_BAD_DATA,
                    "abstract '%s' of '%s' was made from other data; make it again with --replace", name,
                    dataset->store->location);
}

static uint64_t mix_text(uint64_t digest, const char *text) {
    while (*text) digest = ort_hash_mix(digest, (uint8_t)*text++);
    return digest;
}

uint64_t ort_named_digest(const ort_dataset *dataset, const ort_column *column) {
    const ort_layout *layout = dataset->is_grid ? &column->layout : &dataset->layout;
    const ort_clock *clock = &column->facts.clock;
    uint64_t digest = ort_hash_mix(1, column->dtype);
    for (unsigned level = 0; level <= column->depth; level++)
        digest = ort_hash_mix(digest, column->streams[level].digest);
    for (unsigned d = 0; d < layout->dimensions; d++)
        digest = ort_hash_mix(ort_hash_mix(digest, layout->extent[d]), layout->leaf_shape[d]);
    for (unsigned i = 0; i < layout->split_count; i++) digest = ort_hash_mix(digest, layout->splits[i]);
    if (!dataset->is_grid) return digest;
    for (unsigned d = 0; d < column->facts.rank; d++)
        digest = mix_text(digest, dataset->dimensions[column->facts.dimensions[d]].name);
    /* The grids of abstracts repeat the units and the like, and add to the error. */
    digest = mix_text(digest, column->attributes);
    digest = ort_hash_mix(digest, (uint64_t)(ort_scalar){.f = column->streams->root.abstract.error}.i);
    if (column->facts.role != ORTHANT_TIME) return digest;
    digest = ort_hash_mix(ort_hash_mix(digest, clock->calendar), clock->months);
    digest = ort_hash_mix(digest, (uint64_t)(ort_scalar){.f = clock->seconds}.i);
    return ort_hash_mix(digest, (uint64_t)(ort_scalar){.f = clock->origin}.i);
}

ort_status ort_named_is_current(ort_dataset *dataset, const ort_named *named, bool *out, ort_error *err) {
    *out = true;
    for (size_t i = 0; i < named->source_count && *out; i++) {
        const ort_column *column;
        ORTHANT_TRY(ort_dataset_find(dataset, named->sources[i].column, &column, err));
        *out = column && ort_named_digest(dataset, column) == named->sources[i].digest;
    }
    return ORTHANT_OK;
}

static bool same_refs(const ort_ref *a, const ort_ref *b, size_t count) {
    return !count || memcmp(a, b, count * sizeof *a) == 0;
}

bool ort_named_equal(const ort_named *a, const ort_named *b) {
    return a->child_count == b->child_count && a->piece_count == b->piece_count &&
           same_refs(a->children, b->children, a->child_count) && same_refs(a->pieces, b->pieces, a->piece_count);
}

bool ort_named_has_source(const ort_named *named, const char *column) {
    for (size_t i = 0; i < named->source_count; i++)
        if (strcmp(named->sources[i].column, column) == 0) return true;
    return false;
}

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
#define DIGITS "0123456789"

size_t ort_named_name_size(const char *text) { return strspn(text, LETTERS) ? strspn(text, LETTERS DIGITS "-") : 0; }

size_t ort_split_named(const char *location) {
    const char *mark = strrchr(location, '#');
    if (!mark || mark == location || !ort_named_name_size(mark + 1)) return strlen(location);
    const char *end = mark + 1 + ort_named_name_size(mark + 1);
    if (*end == '.' && end[1]) end += 1 + strspn(end + 1, DIGITS);
    return *end ? strlen(location) : (size_t)(mark - location);
}

ort_status ort_named_locate(ort_dataset *dataset, const char *path, ort_ref *manifest, ort_error *err) {
    size_t size = ort_named_name_size(path);
    const char *name = ort_arena_text(&dataset->arena, path, size);
    uint64_t number = path[size] ? strtoull(path + size + 1, NULL, 10) : 1;
    const ort_named *named;
    if (!name) return ort_no_memory(err);
    ORTHANT_TRY(ort_named_require(dataset, name, &named, err));
    if (!named->child_count)
        return ort_fail(err, ORTHANT_INVALID, "abstract '%s' (%s) holds no grid or table to open", name, named->kind);
    if (!number || number > named->child_count)
        return ort_fail(err, ORTHANT_NOT_FOUND, "there is no '%s': abstract '%s' has parts 1 to %zu", path, name,
                        named->child_count);
    *manifest = named->children[number - 1];
    return ORTHANT_OK;
}
