/* A record is what one call of the taker brought: its first and last place and its size, as u64s; the places, in runs;
 * and each part, as its count and its values. */
#include "exec/recorded_values.h"

#include <stdlib.h>
#include <string.h>

#include "base/threads.h"
#include "plan/program.h"
#include "tree/cells.h"

static size_t part_count(const ort_program *program, bool is_condition) {
    return is_condition ? 0 : program->results->fields->depth + 1;
}

static ort_type part_type(const ort_program *program, size_t part) {
    return part < program->results->fields->depth ? ORTHANT_INT : program->results->fields->type;
}

static void write_part(ort_type type, ort_vector part, ort_buffer *out) {
    ort_buffer_add_varint(out, part.count);
    if (type != ORTHANT_STR) ort_buffer_add(out, part.data, part.count * ort_type_size(type));
    for (size_t i = 0; type == ORTHANT_STR && i < part.count; i++) {
        const ort_string *string = ((const ort_scalar *)part.data)[i].s;
        ort_buffer_add_varint(out, ort_string_size(string));
        ort_buffer_add(out, ort_string_text(string), ort_string_size(string));
    }
}

ort_status ort_values_write(void *context, size_t count, const int64_t *places, const ort_vector *parts,
                            ort_error *err) {
    const ort_values_writer *self = context;
    ort_buffer *out = self->out;
    ort_buffer_add(out, (int64_t[]){places[0], places[count - 1], 0}, 3 * sizeof *places);
    size_t start = out->size;
    ort_buffer_add_varint(out, count);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && places[end] == places[end - 1] + 1;) end++;
        ort_buffer_add_varint(out, (uint64_t)(places[first] - places[first ? first - 1 : 0]));
        ort_buffer_add_varint(out, end - first);
    }
    for (size_t i = 0; i < part_count(self->program, self->is_condition); i++)
        write_part(part_type(self->program, i), parts[i], out);
    if (!out->failed) memcpy(out->bytes + start - sizeof(uint64_t), &(uint64_t){out->size - start}, sizeof(uint64_t));
    return ort_buffer_status(out, err);
}

struct ort_recorded_values {
    ort_submitted_job *job;
    bool is_condition;
    size_t loaded; /* the task whose records are in `room`, plus 1 */
    ort_buffer room;
    ort_cursor records;
    ort_arena arena; /* of one record */
    ort_strings strings;
};

static bool read_places(ort_cursor *in, int64_t place, int64_t *places, size_t count) {
    for (size_t done = 0; done < count;) {
        place += (int64_t)ort_cursor_varint(in);
        size_t length = ort_cursor_varint(in);
        if (!length || length > count - done) return false;
        for (place--; length--;) places[done++] = ++place;
    }
    return true;
}

/* False without memory. Damage shows in the cursor. */
static bool read_part(ort_recorded_values *self, ort_cursor *in, ort_type type, ort_vector *out) {
    size_t count = ort_cursor_varint(in), size = count * ort_type_size(type);
    if ((in->failed |= count > in->left)) return true;
    ort_scalar *values = ort_arena_vector(&self->arena, size);
    *out = (ort_vector){values, count};
    const uint8_t *bytes = type == ORTHANT_STR ? NULL : ort_cursor_take(in, size);
    if (values && bytes) memcpy(values, bytes, size);
    for (size_t i = 0; values && type == ORTHANT_STR && i < count; i++) {
        size = ort_cursor_varint(in);
        bytes = ort_cursor_take(in, size);
        if (bytes && !ort_strings_intern(&self->strings, (const char *)bytes, size, &values[i].s)) return false;
    }
    return values;
}

static ort_status play_record(ort_recorded_values *self, uint64_t first, ort_cursor in, ort_script_taker take,
                              void *context, ort_error *err) {
    const ort_program *program = self->job->program;
    ort_arena_reset(&self->arena);
    ort_strings_clear(&self->strings);
    size_t count = (uint32_t)ort_cursor_varint(&in);
    int64_t *places = ort_arena_vector(&self->arena, count * sizeof *places);
    if (!places) return ort_no_memory(err);
    in.failed |= !read_places(&in, (int64_t)first, places, count);
    ort_vector parts[ORTHANT_MAX_LIST_DEPTH + 1] = {0};
    for (size_t i = 0; i < part_count(program, self->is_condition); i++)
        if (!read_part(self, &in, part_type(program, i), &parts[i])) return ort_no_memory(err);
    if (in.failed || in.left) return ort_fail(err, ORTHANT_CORRUPT, "a task's values do not fit the script");
    return take(context, count, places, parts, err);
}

ort_status ort_values_replay(ort_recorded_values *values, const ort_box *window, ort_script_taker take, void *context,
                             ort_error *err) {
    ort_submitted_job *job = values->job;
    ort_box whole = ort_layout_whole(&job->layout), wanted = window ? *window : whole;
    for (size_t task = 0; task < job->task_count; task++) {
        ort_box box = job->runner->box_of(job, task), part = ort_box_intersect(job->layout.dimensions, &box, &wanted);
        if (!part.cells) continue;
        ORTHANT_TRY(ort_check_interrupt(err));
        if (values->loaded != task + 1) {
            values->loaded = 0;
            ORTHANT_TRY(job->runner->fetch(job, task, &values->room, &values->records, err));
            values->loaded = task + 1;
        }
        uint64_t low = ort_cell_position(&job->layout, &part, 0),
                 high = ort_cell_position(&job->layout, &part, part.cells - 1);
        for (ort_cursor in = values->records; in.left && !in.failed;) {
            uint64_t first = ort_cursor_u64(&in), last = ort_cursor_u64(&in), size = ort_cursor_u64(&in);
            const uint8_t *bytes = ort_cursor_take(&in, size);
            if (in.failed || (last >= low && first <= high))
                ORTHANT_TRY(play_record(values, first, (ort_cursor){bytes, size, in.failed}, take, context, err));
        }
    }
    return ORTHANT_OK;
}

void ort_values_close(ort_recorded_values *values) {
    if (!values) return;
    ort_submitted_job_close(values->job);
    ort_buffer_free(&values->room);
    ort_arena_free(&values->arena);
    ort_strings_free(&values->strings);
    free(values);
}

ort_status ort_values_record(const ort_runner *runner, const ort_job_spec *script, ort_recorded_values **out,
                             ort_error *err) {
    if (!(*out = calloc(1, sizeof **out))) return ort_no_memory(err);
    (*out)->is_condition = script->kind == ORTHANT_JOB_CONDITION;
    return runner->submit(script, &(*out)->job, err);
}
