#include "formats/in/blocks.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/threads.h"
#include "formats/in/boxes.h"

enum { BLOCK_BYTES = 8 << 20, LONG_RUN_BYTES = 64 << 10 };

typedef struct block {
    uint64_t cells_left; /* 0 if it is not held */
    ort_buffer cells;    /* empty if they are in the temporary file */
    uint64_t offset;     /* there */
    uint64_t band;       /* there it is cut at each multiple of so many steps, so that a box is one read */
} block;

typedef struct ort_blocks {
    ort_array_file *file;
    const ort_file_array *array;
    unsigned along;
    size_t cell_size;
    ort_box whole;
    uint64_t shape[ORTHANT_MAX_DIMENSIONS];
    ort_tiles all;
    block *blocks;
    int scratch; /* -1 until it is needed */
    uint64_t scratch_size, spilled;
} ort_blocks;

static const char *scratch_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static ort_status scratch_failed(ort_error *err) {
    return ort_fail(
        err, ORTHANT_IO,
        "its chunks do not fit --memory, and a temporary file in '%s' failed: %s; TMPDIR chooses the folder",
        scratch_folder(), strerror(errno));
}

static ort_status open_scratch(ort_blocks *self, ort_error *err) {
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/orthant-XXXXXX", scratch_folder());
    if ((self->scratch = mkostemp(name, O_CLOEXEC)) < 0) return scratch_failed(err);
    unlink(name);
    return ORTHANT_OK;
}

static ort_status transfer(const ort_blocks *self, bool writing, uint8_t *bytes, uint64_t size, uint64_t offset,
                           ort_error *err) {
    for (uint64_t done = 0; done < size;) {
        ssize_t moved = writing ? pwrite(self->scratch, bytes + done, size - done, (off_t)(offset + done))
                                : pread(self->scratch, bytes + done, size - done, (off_t)(offset + done));
        if (moved <= 0) return scratch_failed(err);
        done += (uint64_t)moved;
    }
    return ORTHANT_OK;
}

/* Writes `part` of a block from `cells` to the temporary file, or reads it from there into them. */
static ort_status move_bands(const ort_blocks *self, bool writing, const block *held, const ort_box *box,
                             const ort_box *part, const ort_cells *cells, ort_error *err) {
    unsigned rank = self->array->rank, along = self->along;
    uint64_t step_cells = box->cells / box->size[along], end = part->start[along] + part->size[along];
    ort_buffer room = {0};
    ort_status status = ORTHANT_OK;
    for (uint64_t step = part->start[along] / held->band * held->band; step < end && status == ORTHANT_OK;
         step += held->band) {
        ort_box band = ort_box_slice(rank, *box, along, step, held->band);
        band = ort_box_intersect(rank, &band, box);
        ort_box wanted = ort_box_intersect(rank, &band, part);
        uint64_t first, span = ort_box_span(rank, &band, &wanted, &first);
        uint64_t offset =
            held->offset + ((band.start[along] - box->start[along]) * step_cells + first) * self->cell_size;
        if (!ort_buffer_reset(&room, band.cells * self->cell_size)) break;
        if (writing)
            ort_cells_copy(&(ort_cells){rank, band, cells->dtype, room.bytes}, &band,
                           &(ort_values){cells->dtype, box->cells, cells->data}, box);
        status = transfer(self, writing, room.bytes + first * self->cell_size, span * self->cell_size, offset, err);
        if (!writing) ort_cells_copy(cells, &wanted, &(ort_values){cells->dtype, band.cells, room.bytes}, &band);
    }
    if (room.failed) status = ort_no_memory(err);
    ort_buffer_free(&room);
    return status;
}

static void free_cells(const ort_blocks *self, block *held) {
    self->file->reading->memory_used -= held->cells.size;
    ort_buffer_free(&held->cells);
}

static ort_status spill(ort_blocks *self, block *held, const ort_box *box, const ort_cells *cells, ort_error *err) {
    if (self->scratch < 0) ORTHANT_TRY(open_scratch(self, err));
    if (!self->spilled++) self->scratch_size = 0;
    held->offset = self->scratch_size;
    self->scratch_size += box->cells * self->cell_size;
    return move_bands(self, true, held, box, box, cells, err);
}

static ort_status load(ort_blocks *self, block *held, const ort_box *box, const ort_box *part, const ort_cells *out,
                       ort_error *err) {
    ort_buffer read = {0};
    ort_status status = ort_buffer_reset(&read, box->cells * self->cell_size)
                            ? self->file->read(self->file, self->array, box, read.bytes, err)
                            : ort_no_memory(err);
    if (status == ORTHANT_OK) {
        ort_cells_copy(out, part, &(ort_values){out->dtype, box->cells, read.bytes}, box);
        *held = (block){box->cells - part->cells, .band = out->box.size[self->along]};
    }
    ort_reading *reading = self->file->reading;
    if (held->cells_left && reading->memory_used + read.size <= reading->memory) {
        reading->memory_used += read.size;
        held->cells = read;
        return status;
    }
    if (held->cells_left)
        status = spill(self, held, box, &(ort_cells){out->dimensions, *box, out->dtype, read.bytes}, err);
    ort_buffer_free(&read);
    return status;
}

static ort_status read_block(ort_blocks *self, const ort_box *tile, const ort_cells *out, ort_error *err) {
    unsigned rank = self->array->rank;
    uint64_t number;
    ort_box place = ort_tiles_over(rank, self->shape, tile).range;
    ort_box_span(rank, &self->all.range, &place, &number);
    block *held = &self->blocks[number];
    ort_box box = ort_box_intersect(rank, tile, &self->whole), part = ort_box_intersect(rank, tile, &out->box);
    if (!held->cells_left) return load(self, held, &box, &part, out, err);
    if (held->cells.size) ort_cells_copy(out, &part, &(ort_values){out->dtype, box.cells, held->cells.bytes}, &box);
    else ORTHANT_TRY(move_bands(self, false, held, &box, &part, out, err));
    held->cells_left -= ORTHANT_MIN(held->cells_left, part.cells);
    if (held->cells_left) return ORTHANT_OK;
    self->spilled -= !held->cells.size;
    free_cells(self, held);
    return ORTHANT_OK;
}

/* The least that is worth reading at once. Of a contiguous array, that is a cell, unless a box takes a short run from
 * each of its long series: then it is a good stretch of one. */
static void find_unit(const ort_file_array *array, unsigned along, const ort_box *whole, const ort_box *box,
                      uint64_t *unit) {
    uint64_t step_bytes = ort_dtype_size(array->dtype);
    for (unsigned d = along + 1; d < array->rank; d++) step_bytes *= whole->size[d];
    bool scattered = along > 0 && step_bytes * box->size[along] < LONG_RUN_BYTES;
    for (unsigned d = 0; d < array->rank; d++) {
        uint64_t length = d == along ? BLOCK_BYTES / step_bytes : whole->size[d];
        unit[d] = array->chunk[d] ? array->chunk[d] : scattered && d >= along ? length : 1;
        unit[d] = ORTHANT_MIN(unit[d], whole->size[d]);
    }
}

static bool cuts_no_unit(unsigned rank, const uint64_t *unit, const ort_box *whole, const ort_box *box) {
    for (unsigned d = 0; d < rank; d++) {
        uint64_t end = box->start[d] + box->size[d];
        if (box->start[d] % unit[d] || (end % unit[d] && end != whole->size[d])) return false;
    }
    return true;
}

static ort_status start(ort_array_file *file, const ort_file_array *array, unsigned along, const uint64_t *unit,
                        ort_error *err) {
    ort_blocks *self = file->blocks = malloc(sizeof *self);
    if (!self) return ort_no_memory(err);
    *self = (ort_blocks){file, array, along, ort_dtype_size(array->dtype), ort_array_whole(file, array), .scratch = -1};
    uint64_t bytes = self->cell_size;
    for (unsigned d = 0; d < array->rank; d++) bytes *= self->shape[d] = unit[d];
    if (bytes > file->reading->memory)
        ort_reading_say(file->reading, file->path,
                        "warning: '%s' has chunks of %s, which can only be read whole; the build may exceed --memory",
                        array->name, ort_format_bytes(bytes).text);
    /* Small chunks are gathered: first across the boxes' way, since those are all needed soon. */
    for (unsigned turn = array->rank + 1; turn--;) {
        unsigned d = turn ? turn - 1 : along;
        if (turn && d == along) continue;
        uint64_t units = ORTHANT_MIN(ORTHANT_MAX(BLOCK_BYTES / bytes, 1), (self->whole.size[d] - 1) / unit[d] + 1);
        self->shape[d] *= units;
        bytes *= units;
    }
    self->all = ort_tiles_over(array->rank, self->shape, &self->whole);
    if ((self->blocks = calloc(self->all.range.cells + 1, sizeof *self->blocks))) return ORTHANT_OK;
    ort_blocks_free(file);
    return ort_no_memory(err);
}

ort_status ort_blocks_read(ort_array_file *file, const ort_file_array *array, unsigned along, const ort_box *box,
                           void *out, ort_error *err) {
    ort_array_file_wake(file);
    if (file->blocks && file->blocks->array != array) ort_blocks_free(file);
    if (!file->blocks) {
        ort_box whole = ort_array_whole(file, array);
        uint64_t unit[ORTHANT_MAX_DIMENSIONS];
        find_unit(array, along, &whole, box, unit);
        if (cuts_no_unit(array->rank, unit, &whole, box)) return file->read(file, array, box, out, err);
        ORTHANT_TRY(start(file, array, along, unit, err));
    }
    ort_tiles tiles = ort_tiles_over(array->rank, file->blocks->shape, box);
    for (uint64_t i = 0; i < tiles.range.cells; i++) {
        ort_box tile = ort_tile(&tiles, i);
        ORTHANT_TRY(ort_check_interrupt(err));
        ORTHANT_TRY(read_block(file->blocks, &tile, &(ort_cells){array->rank, *box, array->dtype, out}, err));
    }
    return ORTHANT_OK;
}

void ort_blocks_free(ort_array_file *file) {
    ort_blocks *self = file->blocks;
    if (!self) return;
    for (uint64_t i = 0; self->blocks && i < self->all.range.cells; i++) free_cells(self, &self->blocks[i]);
    if (self->scratch >= 0) close(self->scratch);
    free(self->blocks);
    free(self);
    file->blocks = NULL;
}
