#include "compile/calibration/files.h"

#include <errno.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "dataset/inputs.h"

enum { DEPTH_OF_A_CORRECTION = 3, READ_STEP = 1 << 18, BEST_RATIO = 1032 /* of deflate */ };

/* Of the text, in bytes. */
typedef struct span {
    size_t start, end;
} span;

static _Noreturn void refuse_size(ort_compiler *c, const char *name) {
    ort_graph_refuse_limit(&c->graph, "keep only the corrections that the query uses",
                           "'%s' is past the limit of %d MB, uncompressed", name, ORTHANT_MAX_CALIBRATION_BYTES >> 20);
}

static FILE *open_file(ort_compiler *c, const char *name) {
    const char *query = c->options->name, *slash = query ? strrchr(query, '/') : NULL;
    const char *beside = slash && *name != '/' ? ort_print(c, "%.*s/%s", (int)(slash - query), query, name) : NULL;
    FILE *file = fopen(name, "rbe");
    bool is_beside = !file && errno == ENOENT && beside;
    if (is_beside) file = fopen(beside, "rbe");
    if (!file)
        ort_refuse(c, "a relative path starts from the working directory, or else from the query's folder",
                   "cannot read '%s': %s", name, strerror(errno));
    if (ort_inputs_add(&c->program->inputs, c->graph.arena, is_beside ? beside : name)) return file;
    fclose(file);
    ort_trap_raise(c->graph.trap, ort_no_memory(c->graph.trap->err));
}

static void read_bytes(ort_compiler *c, const char *name, ort_buffer *out) {
    FILE *file = open_file(c, name);
    for (void *room; !feof(file) && !ferror(file) && out->size <= ORTHANT_MAX_CALIBRATION_BYTES &&
                     (room = ort_buffer_extend(out, READ_STEP));)
        out->size -= READ_STEP - fread(room, 1, READ_STEP, file);
    int problem = ferror(file) ? errno : 0;
    fclose(file);
    if (problem) ort_refuse(c, "name a JSON file", "cannot read '%s': %s", name, strerror(problem));
    ort_trap_check(c->graph.trap, ort_buffer_status(out, c->graph.trap->err));
    if (out->size > ORTHANT_MAX_CALIBRATION_BYTES) refuse_size(c, name);
}

static void read_or_carry(ort_compiler *c, const char *name, ort_buffer *out) {
    ort_buffer *carried = c->options->carried_files;
    for (ort_cursor files = carried ? ort_cursor_over(carried) : (ort_cursor){0}; files.left && !files.failed;) {
        const char *known = ort_trap_memory(c->graph.trap, ort_arena_read_text(c->graph.arena, &files));
        size_t size = ort_cursor_varint(&files);
        const uint8_t *bytes = ort_cursor_take(&files, size);
        if (!bytes || strcmp(known, name) != 0) continue;
        memcpy(ort_trap_memory(c->graph.trap, ort_buffer_extend(out, size)), bytes, size);
        return;
    }
    read_bytes(c, name, out);
    if (!carried) return;
    ort_buffer_add_text(carried, name);
    ort_buffer_add_varint(carried, out->size);
    ort_buffer_add(carried, out->bytes, out->size);
    ort_trap_check(c->graph.trap, ort_buffer_status(carried, c->graph.trap->err));
}

/* A gzip file is a series of members, and only the last says its size, modulo 2^32. */
static enum libdeflate_result inflate_members(struct libdeflate_decompressor *inflater, ort_cursor in,
                                              ort_buffer *out) {
    uint32_t last_size = 0;
    if (in.left >= sizeof last_size) memcpy(&last_size, in.at + in.left - sizeof last_size, sizeof last_size);
    for (size_t room = ORTHANT_MIN(last_size, BEST_RATIO * in.left) + 1; in.left;) {
        size_t start = out->size, most = ORTHANT_MAX_CALIBRATION_BYTES - start, taken, made = 0;
        room = ORTHANT_MIN(room, most);
        void *to = ort_buffer_extend(out, room);
        if (!to) break;
        enum libdeflate_result result =
            libdeflate_gzip_decompress_ex(inflater, in.at, in.left, to, room, &taken, &made);
        out->size = start + (result == LIBDEFLATE_SUCCESS ? made : 0);
        if (result == LIBDEFLATE_SUCCESS) ort_cursor_take(&in, taken);
        else if (result == LIBDEFLATE_INSUFFICIENT_SPACE && room < most) room *= 4;
        else return result;
    }
    return LIBDEFLATE_SUCCESS;
}

static void decompress(ort_compiler *c, ort_calibration_file *file) {
    struct libdeflate_decompressor *inflater = ort_trap_memory(c->graph.trap, libdeflate_alloc_decompressor());
    ort_buffer plain = {0};
    enum libdeflate_result result = inflate_members(inflater, ort_cursor_over(&file->text), &plain);
    libdeflate_free_decompressor(inflater);
    ort_buffer_free(&file->text);
    file->text = plain;
    ort_trap_check(c->graph.trap, ort_buffer_status(&plain, c->graph.trap->err));
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE) refuse_size(c, file->name);
    if (result != LIBDEFLATE_SUCCESS)
        ort_refuse(c, "fetch it again", "'%s' is a damaged or truncated gzip file", file->name);
}

/* Past the closing quote, or the end. */
static const char *skip_string(const char *at, const char *end) {
    for (at++; at < end && *at != '"'; at++) at += *at == '\\' && at + 1 < end;
    return at + (at < end);
}

/* Past the bracket that closes the one at `at`, or the end. */
static const char *skip_brackets(const char *at, const char *end) {
    for (size_t depth = 0; at < end;) {
        char letter = *at;
        at = letter == '"' ? skip_string(at, end) : at + 1;
        depth += letter == '{' || letter == '[';
        if ((letter == '}' || letter == ']') && !--depth) break;
    }
    return at;
}

static size_t special_number_at(const char *at, const char *end) {
    static const char *const words[] = {"Infinity", "-Infinity", "NaN"};
    for (size_t i = 0; i < ORTHANT_COUNT(words); i++) {
        size_t size = strlen(words[i]);
        if (*at == *words[i] && size <= (size_t)(end - at) && memcmp(at, words[i], size) == 0) return size;
    }
    return 0;
}

/* Copies a span as strict JSON with the same lines. If `spans` is given, each correction's data goes there. */
static void make_strict(const char *text, span part, ort_buffer *spans, ort_buffer *out) {
    const char *at = text + part.start, *end = text + part.end, *copied = at;
    bool after_data_key = false;
    for (size_t depth = 0; at < end;) {
        if (*at == '"') {
            const char *string = at;
            at = skip_string(at, end);
            after_data_key =
                at - string == strlen("\"data\"") && memcmp(string, "\"data\"", (size_t)(at - string)) == 0;
            continue;
        }
        size_t special = special_number_at(at, end);
        bool opens = *at == '{' || *at == '[';
        if (!special && !(opens && spans && after_data_key && depth == DEPTH_OF_A_CORRECTION)) {
            depth += (size_t)opens - (*at == '}' || *at == ']');
            at++;
            continue;
        }
        ort_buffer_add(out, copied, (size_t)(at - copied));
        copied = special ? at + special : skip_brackets(at, end);
        if (special) {
            ort_buffer_print(out, "\"%.*s\"", (int)special, at);
        } else {
            ort_buffer_print(out, "[%zu]", spans->size / sizeof(span));
            ort_buffer_add(spans, &(span){(size_t)(at - text), (size_t)(copied - text)}, sizeof(span));
            for (; (at = memchr(at, '\n', (size_t)(copied - at))); at++) ort_buffer_add_byte(out, '\n');
        }
        at = copied;
    }
    ort_buffer_add(out, copied, (size_t)(end - copied));
}

static json_t *parse(ort_compiler *c, ort_calibration_file *file, span part, ort_buffer *spans) {
    ort_buffer strict = {0};
    json_error_t error;
    make_strict((const char *)file->text.bytes, part, spans, &strict);
    bool failed = strict.failed || file->spans.failed;
    json_t *json =
        failed ? NULL
               : ort_json_parse((const char *)strict.bytes, strict.size, JSON_REJECT_DUPLICATES, &error, &failed);
    ort_buffer_free(&strict);
    if (json) return json;
    if (failed) ort_trap_raise(c->graph.trap, ort_no_memory(c->graph.trap->err));
    for (size_t i = 0; i < part.start; i++) error.line += file->text.bytes[i] == '\n';
    ort_refuse(c, "is it the right file, whole, and saved as UTF-8?", "'%s' is not valid JSON: %s, on line %d",
               file->name, error.text, error.line);
}

ort_calibration_file *ort_read_calibration_file(ort_compiler *c, const char *name) {
    ort_calibration_file *file = c->calibration_files;
    while (file && strcmp(file->name, name) != 0) file = file->next;
    if (file) return file;
    file = ort_graph_allocate(&c->graph, sizeof *file);
    *file = (ort_calibration_file){name, .next = c->calibration_files};
    c->calibration_files = file;
    read_or_carry(c, name, &file->text);
    if (file->text.size >= 2 && memcmp(file->text.bytes, "\x1f\x8b", 2) == 0) decompress(c, file);
    size_t mark = file->text.size >= 3 && memcmp(file->text.bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    file->outline = parse(c, file, (span){mark, file->text.size}, &file->spans);
    return file;
}

const json_t *ort_parse_deferred(ort_compiler *c, ort_calibration_file *file, const json_t *data) {
    const json_t *number = json_array_get(data, 0);
    if (!json_is_integer(number) || (size_t)json_integer_value(number) >= file->spans.size / sizeof(span)) return data;
    json_decref(file->deferred);
    file->deferred = NULL;
    return file->deferred = parse(c, file, ((const span *)file->spans.bytes)[json_integer_value(number)], NULL);
}

void ort_close_calibration_files(ort_compiler *c) {
    for (ort_calibration_file *file = c->calibration_files; file; file = file->next) {
        json_decref(file->outline);
        json_decref(file->deferred);
        ort_buffer_free(&file->text);
        ort_buffer_free(&file->spans);
    }
}
