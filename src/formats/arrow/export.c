#include "formats/arrow/export.h"

#include <stdlib.h>
#include <string.h>

typedef struct arrow_owner {
    ort_scope scope;
    atomic_size_t holders;
    ort_arrow_node (*describe)(ort_scope *scope, const void *context);
    const void *context;
    struct ArrowSchema schema;
    struct ArrowArray array;
    size_t node_count;
} arrow_owner;

const char *ort_arrow_format(ort_dtype dtype) {
    static const char *const formats[ORTHANT_DTYPE_COUNT] = {"n", "b", "c", "s", "i", "l", "C",
                                                             "S", "I", "L", "f", "g", "U"};
    return formats[dtype];
}

static size_t bytes_for_bits(size_t count) { return (count + 7) / 8; }

ort_arrow_node ort_arrow_plain(ort_dtype dtype, size_t count, const void *validity, const void *values,
                               const char *text) {
    ort_arrow_node node = {ort_arrow_format(dtype), "item", .length = count};
    if (dtype == ORTHANT_DTYPE_NULL) return node;
    bool is_text = dtype == ORTHANT_DTYPE_STRING;
    node.parts[node.part_count++] = (ort_arrow_part){validity, validity ? bytes_for_bits(count) : 0};
    node.parts[node.part_count++] = (ort_arrow_part){
        values, dtype == ORTHANT_DTYPE_BOOL ? bytes_for_bits(count) : (count + is_text) * ort_dtype_size(dtype)};
    if (is_text) node.parts[node.part_count++] = (ort_arrow_part){text, (size_t)((const int64_t *)values)[count]};
    return node;
}

static const uint8_t *bits_of(ort_scope *scope, const uint8_t *bytes, size_t count, bool when_zero) {
    uint8_t *bits = ort_scope_zeroed(scope, bytes_for_bits(count), 1);
    for (size_t i = 0; i < count; i++) bits[i / 8] |= (uint8_t)(((bytes[i] == 0) == when_zero) << i % 8);
    return bits;
}

ort_arrow_node ort_arrow_values(ort_scope *scope, const ort_values *values) {
    _Static_assert(ORTHANT_PRESENT == 0, "a state of zero is a set bit");
    size_t count = values->count;
    const void *data = values->data;
    char *text = NULL;
    if (values->dtype == ORTHANT_DTYPE_BOOL) data = bits_of(scope, data, count, false);
    if (values->dtype == ORTHANT_DTYPE_STRING) {
        const ort_string *const *strings = data;
        int64_t *ends = ort_scope_zeroed(scope, count + 1, sizeof *ends);
        for (size_t i = 0; i < count; i++) ends[i + 1] = ends[i] + (int64_t)ort_string_size(strings[i]);
        text = ort_scope_zeroed(scope, (size_t)ends[count], 1);
        for (size_t i = 0; i < count; i++)
            memcpy(text + ends[i], ort_string_text(strings[i]), ort_string_size(strings[i]));
        data = ends;
    }
    return ort_arrow_plain(values->dtype, count, values->states ? bits_of(scope, values->states, count, true) : NULL,
                           data, text);
}

ort_arrow_node ort_arrow_record(ort_scope *scope, size_t length, size_t child_count) {
    return (ort_arrow_node){"+s",
                            "",
                            .length = length,
                            .part_count = 1,
                            .child_count = child_count,
                            .children = ort_scope_zeroed(scope, child_count, sizeof(ort_arrow_node))};
}

ort_arrow_node ort_arrow_lists(ort_scope *scope, size_t count, const int64_t *offsets, size_t size,
                               ort_arrow_node items) {
    ort_arrow_node node = ort_arrow_record(scope, count, 1);
    node.format = offsets ? "+L" : ort_scope_print(scope, "+w:%zu", size);
    node.name = "item";
    node.children[0] = items;
    if (offsets) node.parts[node.part_count++] = (ort_arrow_part){offsets, (count + 1) * sizeof *offsets};
    return node;
}

static void let_go(arrow_owner *self) {
    if (atomic_fetch_sub(&self->holders, 1) > 1) return;
    ort_scope_end(&self->scope);
    free(self);
}

static void release_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release) schema->children[i]->release(schema->children[i]);
    if (schema->dictionary && schema->dictionary->release) schema->dictionary->release(schema->dictionary);
    schema->release = NULL;
    let_go(schema->private_data);
}

static void release_array(struct ArrowArray *array) {
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release) array->children[i]->release(array->children[i]);
    if (array->dictionary && array->dictionary->release) array->dictionary->release(array->dictionary);
    array->release = NULL;
    let_go(array->private_data);
}

/* A count of pairs, then each key and value after its size. */
static const char *metadata_of(ort_scope *scope, const char *note) {
    static const char key[] = "orthant";
    const int32_t sizes[] = {1, sizeof key - 1, (int32_t)strlen(note)};
    ort_buffer *bytes = ort_scope_buffer(scope);
    ort_buffer_add(bytes, sizes, 2 * sizeof *sizes);
    ort_buffer_add(bytes, key, sizeof key - 1);
    ort_buffer_add(bytes, &sizes[2], sizeof *sizes);
    ort_buffer_add(bytes, note, strlen(note));
    ORTHANT_DO(scope, ort_buffer_status(bytes, ort_scope_error(scope)));
    return (const char *)bytes->bytes;
}

static void fill_in(arrow_owner *self, const ort_arrow_node *node, struct ArrowSchema *schema,
                    struct ArrowArray *array) {
    static const int64_t nothing;
    ort_scope *scope = &self->scope;
    size_t count = node->child_count;
    bool all_null = !node->part_count;
    self->node_count++;
    *schema = (struct ArrowSchema){node->format,
                                   ort_scope_print(scope, "%s", node->name),
                                   node->note && *node->note ? metadata_of(scope, node->note) : NULL,
                                   ARROW_FLAG_NULLABLE,
                                   (int64_t)count,
                                   ort_scope_zeroed(scope, count, sizeof(void *)),
                                   .release = release_schema,
                                   .private_data = self};
    *array = (struct ArrowArray){(int64_t)node->length,
                                 all_null               ? (int64_t)node->length
                                 : node->parts[0].bytes ? -1
                                                        : 0,
                                 .n_buffers = (int64_t)node->part_count,
                                 .n_children = (int64_t)count,
                                 .buffers = ort_scope_zeroed(scope, node->part_count, sizeof(void *)),
                                 .children = ort_scope_zeroed(scope, count, sizeof(void *)),
                                 .release = release_array,
                                 .private_data = self};
    for (size_t i = 0; i < node->part_count; i++)
        array->buffers[i] = node->parts[i].bytes || !i ? node->parts[i].bytes : &nothing;
    for (size_t i = 0; i < count; i++)
        fill_in(self, &node->children[i], schema->children[i] = ort_scope_zeroed(scope, 1, sizeof *schema),
                array->children[i] = ort_scope_zeroed(scope, 1, sizeof *array));
    if (node->dictionary)
        fill_in(self, node->dictionary, schema->dictionary = ort_scope_zeroed(scope, 1, sizeof *schema),
                array->dictionary = ort_scope_zeroed(scope, 1, sizeof *array));
}

static void pack(ort_scope *scope, const void *context) {
    arrow_owner *self = (arrow_owner *)context;
    ort_arrow_node node = self->describe(scope, self->context);
    fill_in(self, &node, &self->schema, &self->array);
}

ort_status ort_arrow_export(ort_arrow_node (*describe)(ort_scope *, const void *), const void *context,
                            struct ArrowSchema *schema, struct ArrowArray *array, ort_error *err) {
    arrow_owner *self = calloc(1, sizeof *self);
    if (!self) return ort_no_memory(err);
    *self = (arrow_owner){.holders = 1, .describe = describe, .context = context};
    ort_status status = ort_scope_step(&self->scope, pack, self, err);
    if (status == ORTHANT_OK) {
        self->holders += self->node_count * (size_t)(!!schema + !!array);
        if (schema) *schema = self->schema;
        if (array) *array = self->array;
    }
    let_go(self);
    return status;
}
