#include "reorganize/sort/keys.h"

#include <pthread.h>
#include <string.h>

#include "kernels/ops.h"

struct ort_sort_keys {
    ort_scope *scope;
    ort_script *script;
    ort_script_facts facts;
    pthread_mutex_t lock; /* over the strings, while the script runs */
    ort_strings *strings;
    uint64_t first_row;
    size_t rows;
    ort_buffer *values; /* for each row: whether it got to the script's value, and then its keys */
    ort_buffer *ends, *text;
};

static void close_script(void *script) { ort_script_close(script); }

ort_sort_keys *ort_sort_keys_open(ort_scope *scope, ort_dataset *dataset, const char *script,
                                  const ort_query_options *options) {
    ort_sort_keys *self = ort_scope_zeroed(scope, 1, sizeof *self);
    *self = (ort_sort_keys){scope,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .strings = ort_scope_strings(scope),
                            .values = ort_scope_buffer(scope),
                            .ends = ort_scope_buffer(scope),
                            .text = ort_scope_buffer(scope)};
    ORTHANT_DO(scope,
               ort_script_open_keys(dataset, script, options, &self->script, &self->facts, ort_scope_error(scope)));
    ort_scope_defer(scope, close_script, self->script);
    return self;
}

static ort_scalar *values_of(const ort_sort_keys *self, size_t row) {
    return (ort_scalar *)self->values->bytes + row * (self->facts.key_count + 1);
}

static ort_status take(void *context, size_t count, const int64_t *places, const ort_vector *parts, ort_error *err) {
    ort_sort_keys *self = context;
    bool adopted = true;
    for (size_t key = 0; key < self->facts.key_count; key++) {
        ort_type type = self->facts.keys[key].type;
        if (type == ORTHANT_STR) pthread_mutex_lock(&self->lock);
        for (size_t i = 0; i < count; i++) {
            uint64_t row = (uint64_t)places[i] - self->first_row;
            if (row >= self->rows) continue;
            ort_scalar *values = values_of(self, row);
            values[0].i = true;
            values[key + 1] = ort_scalar_at(type, parts[key].data, i);
            if (type == ORTHANT_STR) adopted &= ort_strings_adopt(self->strings, &values[key + 1].s);
        }
        if (type == ORTHANT_STR) pthread_mutex_unlock(&self->lock);
    }
    return adopted ? ORTHANT_OK : ort_no_memory(err);
}

/* A NUL inside is followed by 1, and two end the text. */
static void add_text(const ort_string *string, ort_buffer *out) {
    const char *text = ort_string_text(string), *end = text + ort_string_size(string);
    for (const char *nul; (nul = memchr(text, 0, (size_t)(end - text))); text = nul + 1) {
        ort_buffer_add(out, text, (size_t)(nul + 1 - text));
        ort_buffer_add_byte(out, 1);
    }
    ort_buffer_add(out, text, (size_t)(end - text));
    ort_buffer_fill(out, 0, 2);
}

static void add_key(ort_type type, ort_scalar value, ort_buffer *out) {
    uint64_t rank = (uint64_t)ort_rank_of(value, type == ORTHANT_FLOAT, false) ^ (uint64_t)INT64_MIN;
    if (type == ORTHANT_STR) add_text(value.s, out);
    else if (type == ORTHANT_BOOL) ort_buffer_add_byte(out, value.i != 0);
    else ort_buffer_add_u64(out, __builtin_bswap64(rank));
}

ort_field_data ort_sort_keys_of(ort_sort_keys *self, uint64_t first_row, size_t rows) {
    ort_scope *scope = self->scope;
    size_t bytes = rows * (self->facts.key_count + 1) * sizeof(ort_scalar);
    memset(ort_trap_memory(&scope->trap, ort_buffer_reset(self->values, bytes)), 0, bytes);
    ort_strings_clear(self->strings);
    self->first_row = first_row;
    self->rows = rows;
    ORTHANT_DO(scope,
               ort_script_run(self->script, &(ort_box){{first_row}, {rows}, rows}, take, self, ort_scope_error(scope)));
    int64_t *ends = ort_trap_memory(&scope->trap, ort_buffer_reset(self->ends, (rows + 1) * sizeof *ends));
    self->text->size = 0;
    ends[0] = 0;
    for (size_t row = 0; row < rows; row++) {
        const ort_scalar *values = values_of(self, row);
        ort_buffer_add_byte(self->text, !values[0].i);
        for (size_t key = 0; values[0].i && key < self->facts.key_count; key++)
            add_key(self->facts.keys[key].type, values[key + 1], self->text);
        ends[row + 1] = (int64_t)self->text->size;
    }
    ORTHANT_DO(scope, ort_buffer_status(self->text, ort_scope_error(scope)));
    return (ort_field_data){.values = ends, .text = (const char *)self->text->bytes};
}
