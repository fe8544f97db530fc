/* In the file, a block follows its size and its checksum. */
#include "reorganize/sort/runs.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "kernels/kernels.h"
#include "reorganize/sort/keys.h"
#include "store/files.h"

typedef struct run {
    uint64_t next, end;   /* in the file */
    size_t largest_block; /* in memory */
} run;

typedef struct head {
    ort_cursor key;
    ort_pick pick;
} head;

struct ort_sorted_runs {
    ort_scope *scope;
    const ort_field *fields;
    size_t field_count;
    int file;
    uint64_t size;
    ort_buffer *runs, *picks;
    /* Of the merge. */
    run *merged;
    ort_event_block *blocks; /* one for each run */
    head *heap;
    size_t block_count, heap_size;
};

static void free_blocks(ort_sorted_runs *self) {
    for (; self->block_count; self->block_count--) ort_event_block_free(&self->blocks[self->block_count - 1]);
}

void ort_sorted_runs_drop(ort_sorted_runs *self) {
    free_blocks(self);
    if (self->file >= 0) close(self->file);
    self->file = -1;
}

static void release(void *thing) { ort_sorted_runs_drop(thing); }

ort_sorted_runs *ort_sorted_runs_make(ort_scope *scope, const ort_field *fields, size_t field_count) {
    ort_sorted_runs *self = ort_scope_zeroed(scope, 1, sizeof *self);
    *self = (ort_sorted_runs){scope, fields, field_count, -1, 0, ort_scope_buffer(scope), ort_scope_buffer(scope)};
    ort_scope_defer(scope, release, self);
    return self;
}

static void require(const ort_sorted_runs *self, bool succeeded) {
    if (!succeeded)
        ort_raise(self->scope, ORTHANT_IO,
                  "the events are too many to sort in memory, and cannot spill to '%s': %s; set TMPDIR to a folder "
                  "with room, or raise --memory",
                  ort_spill_folder(), errno ? strerror(errno) : "the file was damaged");
}

static uint64_t checksum_of(const ort_buffer *bytes) { return ort_kernels_best()->checksum(bytes->bytes, bytes->size); }

void ort_sorted_runs_add(ort_sorted_runs *self, ort_rows *rows) {
    ort_scope *scope = self->scope;
    ort_buffer *bytes = ort_scope_buffer(scope);
    if (self->file < 0) require(self, (self->file = ort_spill_open()) >= 0);
    run added = {self->size};
    for (const ort_batch *batch; (batch = ort_rows_next(rows));) {
        ort_event_block_pack(batch, bytes);
        ORTHANT_DO(scope, ort_buffer_status(bytes, ort_scope_error(scope)));
        uint64_t header[] = {bytes->size, checksum_of(bytes)};
        require(self, ort_write_fully(self->file, (ort_part){header, sizeof header}) &&
                          ort_write_fully(self->file, (ort_part){bytes->bytes, bytes->size}));
        added.end = self->size += sizeof header + bytes->size;
        added.largest_block =
            ORTHANT_MAX(added.largest_block, bytes->size + self->field_count * sizeof(ort_field_data));
    }
    ort_buffer_free(bytes);
    ort_buffer_add(self->runs, &added, sizeof added);
    ORTHANT_DO(scope, ort_buffer_status(self->runs, ort_scope_error(scope)));
}

size_t ort_sorted_runs_count(const ort_sorted_runs *self) { return self->runs->size / sizeof(run); }

/* False at the end of the run. */
static bool load_block(ort_sorted_runs *self, uint32_t number) {
    run *from = &self->merged[number];
    ort_event_block *block = &self->blocks[number];
    ort_trap *trap = &self->scope->trap;
    uint64_t header[2];
    if (from->next >= from->end) return false;
    require(self, ort_read_fully(self->file, (ort_range){from->next, sizeof header, header}));
    errno = 0;
    require(self, header[0] <= from->largest_block);
    void *bytes = ort_trap_memory(trap, ort_buffer_reset(&block->bytes, from->largest_block));
    block->bytes.size = header[0];
    require(self, ort_read_fully(self->file, (ort_range){from->next + sizeof header, header[0], bytes}));
    errno = 0;
    require(self, checksum_of(&block->bytes) == header[1]);
    from->next += sizeof header + header[0];
    return ort_trap_memory(trap, ort_event_block_open(block, self->fields, self->field_count) ? block : NULL);
}

static head head_at(const ort_sorted_runs *self, uint32_t block, uint32_t row) {
    return (head){ort_sort_key_at(&self->blocks[block].data[self->field_count - 1], row), {block, row}};
}

static bool is_before(const head *a, const head *b) {
    int order = ort_sort_key_compare(a->key, b->key);
    return order ? order < 0 : a->pick.block < b->pick.block;
}

static void sink(ort_sorted_runs *self, size_t place, head sinking) {
    for (size_t child; (child = 2 * place + 1) < self->heap_size; place = child) {
        child += child + 1 < self->heap_size && is_before(&self->heap[child + 1], &self->heap[child]);
        if (!is_before(&self->heap[child], &sinking)) break;
        self->heap[place] = self->heap[child];
    }
    self->heap[place] = sinking;
}

size_t ort_sorted_runs_merge(ort_sorted_runs *self, size_t first, size_t memory) {
    size_t count = 0, left = ort_sorted_runs_count(self) - first;
    free_blocks(self);
    self->merged = (run *)self->runs->bytes + first;
    for (size_t needed = 0; count < left && ((needed += self->merged[count].largest_block) <= memory || count < 2);)
        count++;
    self->blocks = ort_scope_zeroed(self->scope, count, sizeof *self->blocks);
    self->heap = ort_scope_zeroed(self->scope, count, sizeof *self->heap);
    self->block_count = count;
    self->heap_size = 0;
    for (uint32_t i = 0; i < count; i++)
        if (load_block(self, i)) self->heap[self->heap_size++] = head_at(self, i, 0);
    for (size_t i = self->heap_size; i--;) sink(self, i, self->heap[i]);
    return first + count;
}

/* The picks end where a block does, since the next one takes its place. */
bool ort_sorted_runs_next(ort_sorted_runs *self, size_t most, ort_rows *rows) {
    if (!self->heap_size) return false;
    ort_pick *picks = ort_trap_memory(&self->scope->trap, ort_buffer_reset(self->picks, most * sizeof *picks)), last;
    size_t count = 0;
    bool block_ends;
    do {
        last = picks[count++] = self->heap->pick;
        block_ends = last.row + 1 == self->blocks[last.block].rows;
        if (!block_ends) sink(self, 0, head_at(self, last.block, last.row + 1));
    } while (!block_ends && count < most);
    ort_rows_put_picks(rows, self->blocks, picks, count);
    if (!block_ends) return true;
    head next = load_block(self, last.block) ? head_at(self, last.block, 0) : self->heap[--self->heap_size];
    sink(self, 0, next);
    return true;
}
