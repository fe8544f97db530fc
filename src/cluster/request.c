#include "cluster/request.h"

#include <stdlib.h>

#include "base/sized.h"
#include "cluster/carried_store.h"
#include "dataset/archived.h"
#include "dataset/versions.h"
#include "store/disk/use.h"

ort_status ort_request_check(const ort_request *request, ort_error *err) {
    bool has_files = request->dataset && request->dataset->source;
    for (size_t i = 0; i < request->options.other_count; i++) has_files |= !!request->options.others[i].dataset->source;
    if (!has_files) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_INVALID,
                    "a cluster reads datasets, and not files in place; 'orthant build' makes one of them");
}

static void write_dataset(const ort_dataset *dataset, ort_buffer *out) {
    ort_buffer_add_text(out, ort_store_absolute(dataset->store).text);
    ort_ref_write(&dataset->manifest, NULL, out);
}

static size_t dataset_count(const ort_request *request) { return request->options.other_count + !!request->dataset; }

static ort_dataset *dataset_at(const ort_request *request, size_t i) {
    return i < request->options.other_count ? request->options.others[i].dataset : request->dataset;
}

/* They come first and apart, since archiving changes where a job's bytes lie, and not what it asks. */
static void write_catalogues(const ort_request *request, ort_buffer *out) {
    ort_buffer_add_varint(out, dataset_count(request));
    for (size_t i = 0; i < dataset_count(request); i++)
        ort_ref_write(&dataset_at(request, i)->head.catalogue, NULL, out);
}

static ort_cursor take_catalogues(ort_cursor *in) {
    size_t count = ort_cursor_varint(in);
    ort_cursor refs = *in;
    while (count-- && !in->failed) ort_ref_read(in, NULL);
    refs.left -= in->left;
    return refs;
}

ort_status ort_request_write(const ort_request *request, ort_buffer *out, ort_buffer *location, uint64_t *identity,
                             ort_error *err) {
    const ort_query_options *options = &request->options;
    write_catalogues(request, out);
    size_t start = out->size;
    ort_buffer_add_byte(out, request->kind);
    ort_buffer_add_text(out, request->text);
    ort_buffer_add_text(out, request->function ? request->function : "");
    ort_buffer_add_text(out, options->name ? options->name : "");
    ort_buffer_add_byte(out, options->no_prune);
    ort_buffer_add_varint(out, options->memory);
    ort_buffer_add_varint(out, options->setting_count);
    for (size_t i = 0; i < options->setting_count; i++) ort_buffer_add_text(out, options->settings[i]);
    ort_buffer_add_varint(out, options->carried_files->size);
    ort_buffer_add(out, options->carried_files->bytes, options->carried_files->size);
    ort_buffer_add_varint(out, options->other_count);
    for (size_t i = 0; i < options->other_count; i++) {
        ort_buffer_add_text(out, options->others[i].name);
        write_dataset(options->others[i].dataset, out);
    }
    if (request->kind == ORTHANT_JOB_GRID) {
        ort_buffer_add_varint(out, request->orders.left);
        ort_buffer_add(out, request->orders.at, request->orders.left);
    }
    bool is_frame = options->is_on_frame && options->other_count;
    const ort_dataset *named = is_frame ? options->others->dataset : request->dataset;
    ort_buffer_print(location, "%s", named ? ort_store_absolute(named->store).text : options->name);
    ORTHANT_TRY(ort_buffer_status(location, err));
    if (named && !is_frame) write_dataset(request->dataset, out);
    ORTHANT_TRY(ort_buffer_status(out, err));
    *identity = ort_hash_bytes(out->bytes + start, out->size - start);
    if (is_frame) { /* it follows from the others, and is new each time */
        ort_buffer_add_text(out, "");
        ort_ref_write(&request->dataset->manifest, NULL, out);
        ORTHANT_TRY(ort_carried_store_write(request->dataset->store, out, err));
    }
    return ort_buffer_status(out, err);
}

bool ort_request_meets_tape(ort_cursor bytes) {
    for (ort_cursor refs = take_catalogues(&bytes); refs.left && !refs.failed;)
        if (ort_ref_read(&refs, NULL).size) return true;
    return false;
}

/* Without memory the cursor fails too. */
static const char *read_text(ort_request *self, ort_cursor *in) {
    const char *text = ort_arena_read_text(&self->arena, in);
    in->failed |= !text;
    return text ? text : "";
}

static void *read_list(ort_request *self, ort_cursor *in, size_t each, size_t *count) {
    size_t length = ort_cursor_varint(in);
    void *items = length <= in->left ? ort_arena_zeroed(&self->arena, length * each) : NULL;
    in->failed |= !items;
    *count = items ? length : 0;
    return items;
}

static ort_status open_dataset(ort_request *self, ort_cursor *in, ort_cursor *catalogues, ort_dataset **out,
                               ort_error *err) {
    const char *location = read_text(self, in);
    ort_ref manifest = ort_ref_read(in, NULL), catalogue = ort_ref_read(catalogues, NULL);
    if (in->failed) return ort_fail(err, ORTHANT_CORRUPT, "the job's request cannot be read");
    ort_store *store;
    ORTHANT_TRY(*location ? ort_store_open(location, 0, &store, err) : ort_carried_store_open(*in, &store, err));
    ort_status status = ort_version_open(store, &manifest, out, err);
    if (status == ORTHANT_OK) (*out)->owns_store = (*out)->is_pinned = true;
    else ort_store_close(store);
    if (status == ORTHANT_NOT_FOUND) return ort_wrap(err, status, "the version that the job reads is gone");
    if (status != ORTHANT_OK || !*location) return status;
    (*out)->head.catalogue = catalogue;
    /* What the front end has cached is of no use to the nodes. */
    return ort_dataset_attach_archive(*out, ort_disk_task_is_running() ? 0 : ORTHANT_STORE_UNCACHED, err);
}

ort_status ort_request_open(ort_cursor bytes, ort_request *out, ort_error *err) {
    ort_cursor catalogues = take_catalogues(&bytes);
    ort_query_options *options = &out->options;
    out->kind = ort_cursor_byte(&bytes);
    out->text = read_text(out, &bytes);
    out->function = read_text(out, &bytes);
    options->name = read_text(out, &bytes);
    if (!*options->name) options->name = NULL;
    options->no_prune = ort_cursor_byte(&bytes);
    options->memory = ort_cursor_varint(&bytes);
    const char **settings = read_list(out, &bytes, sizeof *settings, &options->setting_count);
    for (size_t i = 0; i < options->setting_count; i++) settings[i] = read_text(out, &bytes);
    options->settings = settings;
    size_t size = ort_cursor_varint(&bytes);
    const uint8_t *files = ort_cursor_take(&bytes, size);
    if (files) ort_buffer_add(&out->carried_files, files, size);
    ORTHANT_TRY(ort_buffer_status(options->carried_files = &out->carried_files, err));
    ort_named_dataset *others = read_list(out, &bytes, sizeof *others, &options->other_count);
    options->others = others;
    for (size_t i = 0; i < options->other_count; i++) {
        others[i].name = read_text(out, &bytes);
        ORTHANT_TRY(open_dataset(out, &bytes, &catalogues, &others[i].dataset, err));
    }
    if (out->kind == ORTHANT_JOB_GRID) out->orders = ort_cursor_sized(&bytes);
    bool has_none = out->kind == ORTHANT_JOB_BUILD || (out->kind == ORTHANT_JOB_GRID && !catalogues.left);
    return has_none ? ORTHANT_OK : open_dataset(out, &bytes, &catalogues, &out->dataset, err);
}

void ort_request_close(ort_request *request) {
    ort_dataset_close(request->dataset);
    for (size_t i = 0; i < request->options.other_count; i++) ort_dataset_close(request->options.others[i].dataset);
    ort_buffer_free(&request->carried_files);
    ort_arena_free(&request->arena);
    *request = (ort_request){0};
}

void ort_request_refresh(ort_buffer *bytes) {
    ort_request request = {0};
    ort_buffer head = {0}, fresh = {0};
    ort_error ignored;
    ort_cursor rest = ort_cursor_over(bytes);
    ort_status status = ort_request_open(rest, &request, &ignored);
    for (size_t i = 0; status == ORTHANT_OK && i < dataset_count(&request); i++) {
        ort_dataset *dataset = dataset_at(&request, i);
        if (dataset->store->archive) status = ort_head_load(dataset->store, &head, &dataset->head, &ignored);
    }
    if (status == ORTHANT_OK) {
        write_catalogues(&request, &fresh);
        take_catalogues(&rest);
        ort_buffer_add(&fresh, rest.at, rest.left);
    }
    bool is_fresh = status == ORTHANT_OK && !fresh.failed;
    ort_buffer_free(is_fresh ? bytes : &fresh);
    if (is_fresh) *bytes = fresh;
    ort_buffer_free(&head);
    ort_request_close(&request);
}

ort_status ort_request_prepare(const ort_request *request, ort_prepared **out, ort_error *err) {
    ort_goal goal = request->kind == ORTHANT_JOB_QUERY    ? ORTHANT_GOAL_RESULTS
                    : request->kind == ORTHANT_JOB_SCORES ? ORTHANT_GOAL_SCORE
                    : request->kind == ORTHANT_JOB_VALUES ? ORTHANT_GOAL_VALUE
                                                          : ORTHANT_GOAL_CONDITION;
    return ort_prepare(request->dataset, request->text, goal, &request->options, out, err);
}

ort_status ort_request_compile(const ort_request *request, ort_program **out, ort_error *err) {
    ort_prepared *prepared;
    ORTHANT_TRY(ort_request_prepare(request, &prepared, err));
    *out = ort_program_share(ort_last_pass(prepared)->program);
    ort_prepared_free(prepared);
    return ORTHANT_OK;
}
