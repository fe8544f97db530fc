/* Writes a recipe, and watches its files. */
#include "formats/in/recipe.h"

#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sized.h"
#include "base/threads.h"
#include "formats/in/merge/pieces.h"
#include "formats/registry.h"

static uint64_t hash_of_time(struct timespec time) {
    return ort_hash_mix((uint64_t)time.tv_sec, (uint64_t)time.tv_nsec);
}

/* A folder's time tells of chunks that were moved away and back, which a node has read as missing. */
static uint64_t stamp_of_entry(uint64_t name, const struct stat *facts) {
    return S_ISDIR(facts->st_mode)
               ? ort_hash_mix(name, hash_of_time(facts->st_ctim))
               : ort_hash_mix(ort_hash_mix(name, (uint64_t)facts->st_size), hash_of_time(facts->st_mtim));
}

/* A sum, since a folder lists its files in no fixed order. */
static uint64_t stamp_of_store(const char *path) {
    uint64_t stamp = 0;
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; tree && (entry = fts_read(tree));)
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_D)
            stamp += stamp_of_entry(ort_hash_bytes(entry->fts_path, entry->fts_pathlen), entry->fts_statp);
    if (tree) fts_close(tree);
    return stamp;
}

uint64_t ort_file_stamp(const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0) return 0;
    if (!S_ISDIR(facts.st_mode)) return stamp_of_entry(0, &facts);
    return ort_format_of(path) ? stamp_of_store(path) : 0;
}

uint64_t ort_grid_outline(const ort_grid *grid) {
    uint64_t hash = grid->dimension_count;
    for (size_t i = 0; i < grid->dimension_count; i++) hash = ort_hash_mix(hash, grid->dimensions[i].length);
    for (const ort_grid_variable *own = grid->variables; own < grid->variables + grid->variable_count; own++) {
        hash = ort_hash_mix(ort_hash_mix(hash, own->dtype), ort_hash_bytes(own->name, strlen(own->name)));
        hash = ort_hash_mix(hash, ort_hash_bytes(own->facts.dimensions, own->facts.rank * sizeof(uint16_t)));
    }
    return hash;
}

static uint64_t stamp_of(const ort_recipe *recipe, size_t piece) {
    return ((const uint64_t *)recipe->stamps.bytes)[piece - ort_pieces(recipe->merge)->is_dataset];
}

/* Links are kept, since another machine may mount the same name elsewhere. */
static ort_status write_path(const char *path, ort_buffer *out, ort_error *err) {
    char folder[PATH_MAX] = "";
    if (*path != '/' && !getcwd(folder, sizeof folder))
        return ort_fail(err, ORTHANT_IO, "cannot name the folder of '%s': %s", path, strerror(errno));
    ort_buffer_add_varint(out, strlen(folder) + (*path != '/') + strlen(path));
    ort_buffer_print(out, "%s%s%s", folder, *path == '/' ? "" : "/", path);
    return ORTHANT_OK;
}

static ort_status write_piece(const ort_recipe *recipe, size_t number, ort_buffer *out, ort_error *err) {
    const ort_merge_piece *piece = &ort_pieces(recipe->merge)[number];
    if (piece->is_dataset) ort_buffer_add_text(out, "");
    else ORTHANT_TRY(write_path(piece->name, out, err));
    ort_buffer_add_u64(out, piece->is_dataset ? 0 : stamp_of(recipe, number));
    ort_buffer_add_u64(out, ort_grid_outline(piece->grid));
    for (size_t d = 0; d < piece->grid->dimension_count; d++)
        ort_buffer_add_varint(out, 2 * piece->maps[d].shift + piece->maps[d].reversed);
    return ORTHANT_OK;
}

static void write_run(const ort_merge *merge, size_t variable, const ort_step_part *owner, uint64_t steps,
                      ort_buffer *out) {
    ort_buffer_add_varint(out, steps);
    ort_buffer_add_varint(out, owner ? owner->piece + 1 : 0);
    if (!owner) return;
    const ort_merge_piece *piece = &ort_pieces(merge)[owner->piece];
    size_t own = (size_t)ort_piece_variable(piece, variable);
    double packing[2];
    bool is_packed = !piece->is_dataset && piece->grid->packing(piece->grid, own, &(ort_box){0}, packing, packing + 1);
    ort_buffer_add_varint(out, own);
    ort_buffer_add_varint(out, owner->index);
    ort_buffer_add_byte(out, is_packed);
    if (is_packed) ort_buffer_add(out, packing, sizeof packing);
}

static void write_variable(const ort_merge *merge, size_t variable, ort_buffer *out) {
    const ort_merged_variable *merged = &ort_merged_variables(merge)[variable];
    const ort_variable_facts *facts = &merged->variable.facts;
    int axis = ort_joined_axis(merge, variable);
    const uint64_t numbers[] = {merged->variable.dtype, facts->rank,        (uint64_t)(axis + 1), facts->role,
                                facts->clock.calendar,  facts->clock.months};
    for (size_t i = 0; i < ORTHANT_COUNT(numbers); i++) ort_buffer_add_varint(out, numbers[i]);
    ort_buffer_add(out, (double[]){facts->clock.seconds, facts->clock.origin}, 2 * sizeof(double));
    if (axis < 0) write_run(merge, variable, &(ort_step_part){.piece = (uint32_t)merged->holder}, 1, out);
    uint64_t steps = axis < 0 ? 0 : ort_merged_dimensions(merge)[merge->joined].length;
    for (uint64_t done = 0, run; done < steps; done += run) {
        const ort_step_part *owner = ort_merge_run(merge, variable, merge->skipped_steps + done, steps - done, &run);
        write_run(merge, variable, owner, run, out);
    }
}

static void write_keys(json_t *object, ort_buffer *out) {
    ort_buffer_add_varint(out, json_object_size(object));
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        ort_buffer_add_text(out, json_object_iter_key(at));
}

ort_status ort_recipe_write(const ort_recipe *recipe, ort_buffer *out, ort_error *err) {
    const ort_merge *merge = recipe->merge;
    bool has_numeric = json_object_size(merge->reading->numeric),
         has_float64 = json_object_size(merge->reading->in_float64);
    ort_buffer_add_byte(out, merge->reading->ignore_valid_range | has_numeric << 1 | has_float64 << 2);
    ort_buffer_add_varint(out, merge->reading->memory);
    write_keys(merge->reading->globs, out);
    if (has_numeric) write_keys(merge->reading->numeric, out);
    if (has_float64) write_keys(merge->reading->in_float64, out);
    ort_buffer record = {0};
    ort_status status = ORTHANT_OK;
    size_t pieces = ort_piece_count(merge);
    ort_buffer_add_varint(out, pieces);
    for (size_t i = 0; i < pieces + merge->grid.variable_count && status == ORTHANT_OK; i++) {
        record.size = 0;
        if (i < pieces) status = write_piece(recipe, i, &record, err);
        else write_variable(merge, merge->shown[i - pieces], &record);
        ort_buffer_add_sized(out, &record);
    }
    ort_buffer_free(&record);
    return status == ORTHANT_OK ? ort_buffer_status(out, err) : status;
}

ort_status ort_recipe_check_files(const ort_recipe *recipe, ort_error *err) {
    for (size_t i = 0; i < ort_piece_count(recipe->merge); i++) {
        const ort_merge_piece *piece = &ort_pieces(recipe->merge)[i];
        ORTHANT_TRY(ort_check_interrupt(err));
        if (!piece->is_dataset && ort_file_stamp(piece->name) != stamp_of(recipe, i))
            return ort_fail(err, ORTHANT_BAD_DATA, "'%s': the file has changed since the build began", piece->name);
    }
    return ORTHANT_OK;
}

ort_status ort_recipe_add_masked(const ort_recipe *recipe, const char *variable, uint64_t count, ort_error *err) {
    return ort_reading_count_masked(recipe->merge->reading, variable, count, err);
}
