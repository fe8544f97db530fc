#include "formats/in/netcdf/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "formats/in/faults.h"
#include "formats/in/foreign.h"
#include "formats/in/netcdf/classic.h"
#include "formats/in/netcdf/filters.h"

enum { MOST_FILTERS = 32 }; /* in one of HDF5's pipelines */

ort_status ort_netcdf_check(const ort_netcdf_file *self, int code, ort_error *err) {
    if (code == NC_NOERR) return ORTHANT_OK;
    if (code == NC_ENOMEM) return ort_input_failure(ENOMEM, err);
    if (code > 0) return ort_input_failure(code, err);
    if (ort_errno_blames_environment(errno)) return ort_input_failure(errno, err);
    const char *cause = self->library->nc_strerror(code);
    if (code == NC_ENOFILTER || code == NC_ENOTBUILT)
        return ort_fail(err, ORTHANT_IO, "this libnetcdf lacks what it needs (%s); install a fuller one", cause);
    return ort_fail(err, ORTHANT_BAD_DATA, "it is damaged or cut short, or still being written (%s)", cause);
}

static ort_status open_handle(ort_netcdf_file *self, ort_error *err) {
    int id;
    errno = 0;
    ORTHANT_TRY(ort_netcdf_check(self, ort_netcdf_open(self->library, self->file.path, &id), err));
    self->id = id;
    self->last_read = NULL;
    return ORTHANT_OK;
}

static ort_status require_filters(const ort_netcdf_file *self, const ort_netcdf_address *address, ort_error *err) {
    unsigned ids[MOST_FILTERS];
    size_t count = 0;
    errno = 0;
    int code = self->library->nc_inq_var_filter_ids(self->id + address->group, address->variable, &count, ids);
    ORTHANT_TRY(ort_netcdf_check(self, code, err));
    for (size_t i = 0; i < count; i++) ORTHANT_TRY(ort_filter_require(ids[i], err));
    return ORTHANT_OK;
}

static ort_status get_raw(ort_netcdf_file *self, const ort_file_array *array, const ort_box *box, void *out,
                          ort_error *err) {
    const ort_netcdf_address *address = array->address;
    if (self->id < 0) ORTHANT_TRY(open_handle(self, err));
    if (array->chunk[0] && self->last_read != array) {
        ORTHANT_TRY(require_filters(self, address, err));
        /* No chunk is read twice, and a cache for each variable of each open file would add up. */
        self->library->nc_set_var_chunk_cache(self->id + address->group, address->variable, 1, 1, 1);
    }
    self->last_read = array;
    size_t start[ORTHANT_MAX_DIMENSIONS + 1] = {0}, count[ORTHANT_MAX_DIMENSIONS + 1];
    for (unsigned d = 0; d < array->rank; d++) {
        start[d] = box->start[d];
        count[d] = box->size[d];
    }
    count[array->rank] = address->text_length;
    errno = 0;
    return ort_netcdf_check(
        self, self->library->nc_get_vara(self->id + address->group, address->variable, start, count, out), err);
}

ort_status ort_netcdf_get(ort_netcdf_file *self, const ort_file_array *array, const ort_box *box, void *out,
                          ort_error *err) {
    if (array->dtype != ORTHANT_DTYPE_STRING) return get_raw(self, array, box, out, err);
    const ort_netcdf_address *address = array->address;
    bool chars = address->type == NC_CHAR;
    size_t length = address->text_length;
    void *raw = calloc(box->cells + 1, chars ? length + 1 : sizeof(char *));
    ort_status status = raw ? get_raw(self, array, box, raw, err) : ort_no_memory(err);
    for (size_t i = 0; i < box->cells && status == ORTHANT_OK; i++) {
        const char *text = chars ? (char *)raw + i * length : ((char **)raw)[i];
        size_t size = !text ? 0 : chars ? strnlen(text, length) : strlen(text);
        status = ort_array_file_intern(&self->file, text ? text : "", size, (const ort_string **)out + i, err);
    }
    if (raw && !chars) self->library->nc_free_string(box->cells, raw);
    free(raw);
    return status;
}

/* What was learnt of the file holds only while it is the same. */
static ort_status check_unchanged(const ort_netcdf_file *self, ort_error *err) {
    struct stat now;
    const struct stat *then = &self->as_described;
    bool found = stat(self->file.path, &now) == 0;
    if (!found && ort_errno_blames_environment(errno)) return ort_input_failure(errno, err);
    if (found && now.st_size == then->st_size && memcmp(&now.st_mtim, &then->st_mtim, sizeof now.st_mtim) == 0)
        return ORTHANT_OK;
    return ort_fail(err, ORTHANT_BAD_DATA, "the file has changed since the build began");
}

static ort_status read_cells(ort_array_file *file, const ort_file_array *array, const ort_box *box, void *out,
                             ort_error *err) {
    ort_netcdf_file *self = (ort_netcdf_file *)file;
    if (self->id < 0) ORTHANT_TRY(check_unchanged(self, err));
    bool may_be_deflated = array->chunk[0] && array->dtype != ORTHANT_DTYPE_STRING;
    ort_netcdf_lock();
    ort_status status = (may_be_deflated ? ort_deflated_read : ort_netcdf_get)(self, array, box, out, err);
    ort_netcdf_unlock();
    return status;
}

static void rest(ort_array_file *file) {
    ort_netcdf_file *self = (ort_netcdf_file *)file;
    ort_netcdf_lock();
    ort_deflated_close(self);
    if (self->id >= 0) self->library->nc_close(self->id);
    ort_netcdf_unlock();
    self->id = -1;
}

static ort_status open_and_describe(ort_netcdf_file *self, ort_error *err) {
    ORTHANT_TRY(ort_netcdf_load(&self->library, err));
    ort_filters_register(self->library);
    ORTHANT_TRY(open_handle(self, err));
    return ort_netcdf_describe(self, err);
}

/* HDF5 may follow a block of the user's own. The header of a tar archive looks like one, but other files follow. */
ort_status ort_netcdf_probe(const ort_input_file *file, bool *matches, ort_error *err) {
    uint64_t end = ort_foreign_kind(file) == ort_tar_archive ? 1 : file->size;
    for (uint64_t offset = 0; offset < end && !*matches; offset = offset ? 2 * offset : 512) {
        char mark[8];
        size_t size = sizeof mark;
        ORTHANT_TRY(ort_input_file_read(file, offset, mark, &size, err));
        *matches = size == sizeof mark && memcmp(mark, "\x89HDF\r\n\x1a\n", size) == 0;
    }
    return ORTHANT_OK;
}

ort_status ort_netcdf_file_open(ort_reading *reading, const ort_input_file *input, ort_array_file **out,
                                ort_error *err) {
    const char *path = input->path;
    ort_netcdf_file *self = malloc(sizeof *self);
    if (!self) return ort_no_memory(err);
    *self = (ort_netcdf_file){
        {reading, path, .has_default_fills = true, .unlimited = -1, .read = read_cells, .rest = rest}, .id = -1};
    *out = &self->file;
    if (stat(path, &self->as_described) != 0) return ort_input_failure(errno, err);
    ORTHANT_TRY(ort_classic_check_length(path, err));
    ort_array_file_wake(&self->file);
    ort_netcdf_lock();
    ort_status status = open_and_describe(self, err);
    ort_netcdf_unlock();
    return status;
}
