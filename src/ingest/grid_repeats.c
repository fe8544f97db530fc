#include "ingest/grid_repeats.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/threads.h"
#include "dataset/provenance.h"
#include "formats/in/cf/coordinates.h"
#include "formats/in/faults.h"

ort_status ort_grid_repeats_learn(ort_grid_repeats *self, ort_dataset *dataset, ort_error *err) {
    json_t *provenance;
    ORTHANT_TRY(ort_provenance_load(dataset, &provenance, err));
    const json_t *sources = json_object_get(provenance, "sources"), *source;
    bool failed = !(self->digests = json_object()) || !(self->paths = json_object());
    for (size_t i = 0; !failed && (source = json_array_get(sources, i)); i++) {
        const char *digest = json_string_value(json_object_get(source, "digest")),
                   *path = json_string_value(json_object_get(source, "file"));
        if (digest || path)
            failed = json_object_set_new(digest ? self->digests : self->paths, digest ? digest : path, json_true());
    }
    json_decref(provenance);
    return failed ? ort_no_memory(err) : ORTHANT_OK;
}

void ort_grid_repeats_free(ort_grid_repeats *self) {
    ort_hashset_free(&self->named);
    json_decref(self->digests);
    json_decref(self->paths);
}

ort_status ort_grid_file_named_before(ort_grid_repeats *self, const char *path, bool *named, ort_error *err) {
    struct stat facts;
    *named = false;
    if (stat(path, &facts) != 0) return ORTHANT_OK; /* opening it will say why */
    uint64_t identity = ort_hash_bytes((uint64_t[]){facts.st_dev, facts.st_ino}, 2 * sizeof(uint64_t));
    *named = ort_hashset_next(&self->named, identity, &(size_t){0});
    return *named || ort_hashset_add(&self->named, identity, 1) ? ORTHANT_OK : ort_no_memory(err);
}

static bool has_steps_without_times(const ort_grid *grid) {
    if (grid->growing < 0 || !grid->dimensions[grid->growing].length) return false;
    int coordinate = ort_cf_coordinate(grid, grid->growing);
    return (coordinate < 0 || grid->variables[coordinate].dtype == ORTHANT_DTYPE_STRING) &&
           ort_cf_auxiliary_time(grid, grid->growing) < 0 && ort_cf_date_texts(grid, grid->growing) < 0;
}

static ort_status add_file(XXH3_state_t *state, const char *path, ort_error *err) {
    char piece[1 << 16];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ort_status status = fd < 0 ? ort_input_failure(errno, err) : ORTHANT_OK;
    for (ssize_t size; status == ORTHANT_OK && (size = read(fd, piece, sizeof piece));) {
        if (size > 0) XXH3_128bits_update(state, piece, (size_t)size);
        status = size > 0 || errno == EINTR ? ort_check_interrupt(err) : ort_input_failure(errno, err);
    }
    if (fd >= 0) close(fd);
    return status;
}

static int by_name(const FTSENT **a, const FTSENT **b) { return strcmp((*a)->fts_name, (*b)->fts_name); }

static ort_status add_files(XXH3_state_t *state, const char *path, ort_error *err) {
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!tree) return ort_input_failure(errno, err);
    ort_status status = ORTHANT_OK;
    for (const FTSENT *entry; status == ORTHANT_OK && (entry = fts_read(tree));) {
        if (entry->fts_level) XXH3_128bits_update(state, entry->fts_name, entry->fts_namelen + 1U);
        if (entry->fts_errno) status = ort_input_failure(entry->fts_errno, err);
        else if (entry->fts_info == FTS_F) status = add_file(state, entry->fts_path, err);
    }
    fts_close(tree);
    return status;
}

ort_status ort_grid_file_digest(const char *path, const ort_grid *grid, ort_short_text *out, ort_error *err) {
    *out = (ort_short_text){""};
    if (!has_steps_without_times(grid)) return ORTHANT_OK;
    XXH3_state_t *state = XXH3_createState();
    if (!state) return ort_no_memory(err);
    XXH3_128bits_reset(state);
    for (size_t i = 0; i < grid->variable_count; i++)
        XXH3_128bits_update(state, grid->variables[i].name, strlen(grid->variables[i].name) + 1);
    ort_status status = add_files(state, path, err);
    XXH128_hash_t hash = XXH3_128bits_digest(state);
    snprintf(out->text, sizeof out->text, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    XXH3_freeState(state);
    return status;
}

ort_status ort_grid_file_is_known(const ort_grid_repeats *self, const char *path, const char *digest, bool *known,
                                  ort_error *err) {
    *known = json_object_get(self->digests, digest);
    if (*known || !json_object_get(self->paths, path)) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_BAD_DATA,
                    "'%s' has no times, and the dataset was built from a file of that path; if this one is new, append "
                    "it with --repeat",
                    path);
}
