#include "formats/in/reading.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/in/faults.h"
#include "formats/in/foreign.h"

json_t *ort_json_text(const char *text, size_t size) {
    if (ort_text_valid_prefix(text, size) == size) return json_stringn(text, size);
    ort_buffer utf8 = {0};
    for (size_t i = 0; i < size; i++) {
        unsigned byte = (uint8_t)text[i];
        if (byte >= 0x80) ort_buffer_add_byte(&utf8, 0xc0 | byte >> 6);
        ort_buffer_add_byte(&utf8, byte & (byte >= 0x80 ? 0xbf : 0x7f));
    }
    json_t *string = utf8.failed ? NULL : json_stringn((const char *)utf8.bytes, utf8.size);
    ort_buffer_free(&utf8);
    return string;
}

static bool add_globs(json_t *globs, const char *list) {
    bool any = false;
    for (const char *item = list; *(item += strspn(item, ", ")); item += strcspn(item, ",")) {
        size_t length = strcspn(item, ",");
        while (item[length - 1] == ' ') length--;
        if (json_object_setn_new_nocheck(globs, item, length, json_false()) != 0) return false;
        any = true;
    }
    return any || json_object_set_new_nocheck(globs, list, json_false()) == 0;
}

ort_status ort_reading_start(ort_reading *reading, const char *const *columns, size_t count, ort_error *err) {
    reading->globs = json_object();
    reading->masked = json_object();
    reading->numeric = json_object();
    reading->in_float64 = json_object();
    reading->said = json_object();
    bool made = reading->globs && reading->masked && reading->numeric && reading->in_float64 && reading->said;
    for (size_t i = 0; i < count && made; i++) made = add_globs(reading->globs, columns[i]);
    return made ? ORTHANT_OK : ort_no_memory(err);
}

void ort_reading_finish(ort_reading *reading) {
    json_decref(reading->globs);
    json_decref(reading->masked);
    json_decref(reading->numeric);
    json_decref(reading->in_float64);
    json_decref(reading->said);
    ort_strings_free(&reading->strings);
    ort_python_stop(&reading->zarr);
}

void ort_reading_say(ort_reading *reading, const char *path, const char *format, ...) {
    ort_error text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.message, sizeof text.message, format, arguments);
    va_end(arguments);
    if (json_object_get(reading->said, text.message)) return;
    json_object_set_new_nocheck(reading->said, text.message, json_true());
    if (path) ort_error_prefix(&text, "'%s'", path);
    reading->on_message(reading->context, text.message);
}

bool ort_reading_wants(ort_reading *reading, const char *name) {
    bool wanted = !json_object_size(reading->globs);
    for (void *at = json_object_iter(reading->globs); at; at = json_object_iter_next(reading->globs, at)) {
        const char *glob = json_object_iter_key(at);
        if (strcmp(glob, name) != 0 && fnmatch(glob, name, FNM_NOESCAPE) != 0) continue;
        json_object_iter_set_new(reading->globs, at, json_true());
        wanted = true;
    }
    return wanted;
}

ort_status ort_reading_count_masked(ort_reading *reading, const char *name, uint64_t count, ort_error *err) {
    json_int_t total = json_integer_value(json_object_get(reading->masked, name)) + (json_int_t)count;
    return json_object_set_new(reading->masked, name, json_integer(total)) == 0 ? ORTHANT_OK : ort_no_memory(err);
}

ort_status ort_reading_blame(ort_reading *reading, const char *path, ort_status status, ort_error *err) {
    if (status == ORTHANT_OK || status == ORTHANT_INTERRUPTED) return status;
    if (status == ORTHANT_BAD_DATA) reading->culprit = path;
    return ort_wrap(err, status, "'%s'", path);
}

static bool starts_with(const char *head, ssize_t size, const char *magic) {
    return size >= (ssize_t)strlen(magic) && memcmp(head, magic, strlen(magic)) == 0;
}

static ort_status kind_of_file(int fd, off_t length, ort_file_kind *kind, ort_error *err) {
    static const char hdf5[] = "\x89HDF\r\n\x1a\n";
    static const char *const of_grids[] = {"CDF\1", "CDF\2", "CDF\5", hdf5};
    static const char *const of_events[] = {"root", "PAR1", "ARROW1", "\xff\xff\xff\xff"};
    char head[ORTHANT_FILE_HEAD];
    ssize_t size = pread(fd, head, sizeof head, 0);
    if (size <= 0) return size ? ort_input_failure(errno, err) : ort_fail(err, ORTHANT_BAD_DATA, "it is empty");
    for (size_t i = 0; i < ORTHANT_COUNT(of_grids); i++)
        if (starts_with(head, size, of_grids[i])) *kind = ORTHANT_NETCDF;
    for (size_t i = 0; i < ORTHANT_COUNT(of_events); i++)
        if (starts_with(head, size, of_events[i])) *kind = ORTHANT_EVENT_FILE;
    if (*kind == ORTHANT_NETCDF) return ORTHANT_OK;
    if (*kind) return ort_fail(err, ORTHANT_BAD_DATA, "it holds events, which cannot be part of a grid");
    /* HDF5 may follow a block of the user's own. The header of a tar archive looks like one, but other files follow. */
    const char *foreign = ort_foreign_head(head, (size_t)size);
    for (off_t offset = sizeof head; offset < length && foreign != ort_tar_archive && !*kind; offset *= 2) {
        if ((size = pread(fd, head, strlen(hdf5), offset)) < 0) return ort_input_failure(errno, err);
        if (starts_with(head, size, hdf5)) *kind = ORTHANT_NETCDF;
    }
    if (*kind) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_BAD_DATA, "%s", foreign ? foreign : "it is not a NetCDF file or a Zarr store");
}

static ort_status kind_of_folder(int fd, ort_file_kind *kind, ort_error *err) {
    static const char *const marks[] = {"zarr.json", ".zgroup", ".zarray"};
    for (size_t i = 0; i < ORTHANT_COUNT(marks) && !*kind; i++) {
        if (faccessat(fd, marks[i], F_OK, 0) == 0) *kind = ORTHANT_ZARR;
        else if (ort_errno_blames_environment(errno)) return ort_input_failure(errno, err);
    }
    return *kind ? ORTHANT_OK : ort_fail(err, ORTHANT_BAD_DATA, "it is a folder, and not a Zarr store");
}

ort_status ort_grid_file_kind(const char *path, ort_file_kind *kind, ort_error *err) {
    struct stat facts;
    *kind = ORTHANT_UNKNOWN_FILE;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ort_status status = fd < 0 || fstat(fd, &facts) != 0 ? ort_input_failure(errno, err)
                        : S_ISDIR(facts.st_mode)         ? kind_of_folder(fd, kind, err)
                                                         : kind_of_file(fd, facts.st_size, kind, err);
    if (fd >= 0) close(fd);
    return status;
}

ort_file_kind ort_file_kind_of(const char *path, ort_error *err) {
    ort_file_kind kind;
    (void)ort_grid_file_kind(path, &kind, err);
    return kind;
}
