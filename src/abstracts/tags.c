/* The kind of abstract that indexes events by their tags. Its pieces are each segment's columns, and then a directory.
 */
#include <string.h>

#include "abstracts/partials.h"
#include "abstracts/tag_pieces.h"
#include "base/caller.h"
#include "base/glob.h"
#include "base/limits.h"
#include "dataset/archived.h"
#include "tree/patch.h"

enum { SEGMENT_LEAVES = 128 };

static const ort_column *column_at(ort_abstract_job *job, size_t position) {
    const ort_column *column;
    ORTHANT_DO(job->scope, ort_dataset_column(job->dataset, position, &column, ort_scope_error(job->scope)));
    return column;
}

static void choose_by(ort_abstract_job *job, char *glob, bool *chosen) {
    glob += strspn(glob, " ");
    for (size_t size = strlen(glob); size && glob[size - 1] == ' ';) glob[--size] = 0;
    char *flat = ort_scope_print(job->scope, "%s", glob);
    for (char *dot = flat; (dot = strchr(dot, '.'));) *dot = '_';
    const ort_column *list = NULL;
    bool found = false;
    for (size_t i = 0; i < job->dataset->column_count; i++) {
        const ort_column *column = column_at(job, i);
        bool matches = strcmp(column->name, ORTHANT_FILE_COLUMN) == 0 ? strcmp(glob, "row.file") == 0
                                                                      : ort_glob_matches(flat, column->name, 0);
        if (matches && column->depth) list = column;
        else if (matches) found = chosen[i] = true;
    }
    if (!found && list)
        ort_raise(job->scope, ORTHANT_INVALID,
                  "column '%s' holds lists, and an index is of one value for each event; 'orthant define' can add such "
                  "a column",
                  list->name);
    if (!found) ort_raise(job->scope, ORTHANT_INVALID, "no column matches --index '%s'", glob);
}

/* In the order of their names, as the abstract's sources. */
static const ort_column **choose_columns(ort_abstract_job *job, size_t *count) {
    bool *chosen = ort_scope_zeroed(job->scope, job->dataset->column_count, sizeof *chosen);
    char *rest = ort_scope_print(job->scope, "%s", ort_job_option(job, ORTHANT_TAG_INDEX_KIND));
    for (char *glob; (glob = strsep(&rest, ","));) choose_by(job, glob, chosen);
    const ort_column **columns = ort_scope_zeroed(job->scope, job->dataset->column_count, sizeof(void *));
    for (size_t i = 0; i < job->dataset->column_count; i++)
        if (chosen[i]) columns[(*count)++] = ort_job_source(job, column_at(job, i)->name);
    if (*count > ORTHANT_MAX_INDEXED_COLUMNS)
        ort_raise(job->scope, ORTHANT_INVALID, "%zu columns are past the limit of %d in one index", *count,
                  ORTHANT_MAX_INDEXED_COLUMNS);
    return columns;
}

/* Where the earlier index has the column with the same type, or else SIZE_MAX. */
static size_t place_before(const ort_abstract_job *job, const ort_tag_index *earlier, const ort_column *column) {
    for (size_t i = 0; i < earlier->column_count; i++)
        if (strcmp(job->earlier->sources[i].column, column->name) == 0)
            return earlier->types[i] == ort_dtype_read_as(column->dtype) ? i : SIZE_MAX;
    return SIZE_MAX;
}

/* A short segment at the end is made again with the rows after it, once they are about as many; and all the short ones
 * are, as often as a patched leaf is stored whole. So many small appends leave few segments, and index each row about
 * five times. */
static size_t segments_kept(const ort_tag_index *earlier, uint64_t added, uint64_t rows, uint64_t full) {
    size_t kept = earlier->segment_count, first_short = kept;
    while (first_short && earlier->segments[first_short - 1].rows < full) first_short--;
    if (first_short < kept && added) {
        const ort_tag_segment *first = &earlier->segments[first_short];
        uint64_t all = rows - first->first;
        if (ort_is_copy_due(first->rows, all, (all - first->rows) / added)) return first_short;
    }
    for (; kept > first_short; kept--) {
        const ort_tag_segment *last = &earlier->segments[kept - 1];
        if (2 * last->rows > 3 * (rows - last->first - last->rows)) break;
    }
    return kept;
}

/* For each column of a segment: the size and checksum of its piece's header, and the piece. */
static void partial(ort_abstract_job *job, size_t part, const ort_box *box, ort_buffer *out) {
    (void)part;
    size_t count = 0;
    const ort_column **columns = choose_columns(job, &count);
    ort_tag_indexer *indexer = ort_tag_indexer_make(job->scope, job->dataset);
    for (size_t i = 0; i < count; i++) {
        ort_ref header;
        const ort_buffer *piece = ort_tag_piece(indexer, columns[i], box->start[0], (uint32_t)box->size[0], &header);
        ORTHANT_DO(job->scope, ort_buffer_status(piece, ort_scope_error(job->scope)));
        ort_ref_write(&header, NULL, out);
        ort_buffer_add_varint(out, piece->size);
        ort_buffer_add(out, piece->bytes, piece->size);
    }
}

static void write_partial(ort_abstract_job *job, ort_cursor in, size_t count, ort_ref *headers, ort_buffer *piece) {
    for (size_t i = 0; i < count; i++) {
        headers[i] = ort_ref_read(&in, NULL);
        size_t size = ort_cursor_varint(&in);
        const uint8_t *bytes = ort_cursor_take(&in, size);
        if (in.failed) break;
        piece->size = 0;
        ort_buffer_add(piece, bytes, size);
        ort_job_write_piece(job, piece);
    }
    ort_partial_check(job->scope, in);
}

static void make(ort_abstract_job *job) {
    ort_scope *scope = job->scope;
    ort_dataset *dataset = job->dataset;
    if (dataset->is_grid) ort_raise(scope, ORTHANT_INVALID, "--index is for events, and this dataset holds a grid");
    if (ort_job_option(job, "columns"))
        ort_raise(scope, ORTHANT_INVALID, "name the columns after --index, not --columns");
    ort_tag_index index = {0}, earlier = {0};
    const ort_column **columns = choose_columns(job, &index.column_count);
    ort_buffer *bytes = ort_scope_buffer(scope);
    if (job->earlier)
        earlier = ort_tag_index_load(dataset->store, job->earlier, job->kept_steps, bytes, &scope->arena, &scope->trap);
    uint64_t rows = ort_dataset_rows(dataset),
             full = ORTHANT_MIN(SEGMENT_LEAVES * dataset->layout.leaf_shape[0], (uint64_t)ORTHANT_SEGMENT_ROWS);
    size_t kept = segments_kept(&earlier, rows - job->kept_steps, rows, full),
           *places = ort_scope_zeroed(scope, index.column_count, sizeof *places);
    index.types = ort_scope_zeroed(scope, index.column_count, sizeof *index.types);
    index.segments = ort_scope_zeroed(scope, kept + rows / full + 1, sizeof *index.segments);
    for (size_t i = 0; i < index.column_count; i++) {
        index.types[i] = ort_dtype_read_as(columns[i]->dtype);
        places[i] = place_before(job, &earlier, columns[i]);
        const ort_tag_segment *last = kept && places[i] != SIZE_MAX ? &earlier.segments[kept - 1] : NULL;
        uint64_t first = last ? last->first + last->rows : 0;
        if (first < rows && !job->runner)
            ORTHANT_DO(scope, ort_dataset_request_recall(dataset, columns[i],
                                                         &(ort_box){{first}, {rows - first}, rows - first},
                                                         ort_scope_error(scope)));
    }
    ort_tag_indexer *indexer = ort_tag_indexer_make(scope, dataset);
    ort_layout cut = ort_layout_make(1, &rows, &full);
    ort_partials *partials = job->runner ? ort_partials_make(job, 0, &cut) : NULL;
    for (uint64_t first = 0; first < rows; first += index.segments[index.segment_count++].rows) {
        const ort_tag_segment *old = index.segment_count < kept ? &earlier.segments[index.segment_count] : NULL;
        ort_tag_segment *segment = &index.segments[index.segment_count];
        *segment = (ort_tag_segment){first, old ? old->rows : ORTHANT_MIN(full, rows - first),
                                     .headers = ort_scope_zeroed(scope, index.column_count, sizeof(ort_ref))};
        ort_cursor made;
        if (partials &&
            ort_partials_next(scope, partials, &(ort_box){{first}, {1}, 1}, &(size_t){index.segment_count}, &made))
            write_partial(job, made, index.column_count, segment->headers, bytes);
        for (size_t i = 0; !partials && i < index.column_count; i++) {
            if (old && places[i] != SIZE_MAX) {
                segment->headers[i] = old->headers[places[i]];
                ort_job_keep_piece(job, &old->pieces[places[i]]);
            } else {
                ort_job_write_piece(
                    job, ort_tag_piece(indexer, columns[i], first, (uint32_t)segment->rows, &segment->headers[i]));
            }
        }
        ort_progress_set((double)(first + segment->rows) / (double)rows);
    }
    bytes->size = 0;
    ort_tag_index_write(&index, bytes);
    ort_job_write_piece(job, bytes);
    ort_scope_set(scope, job->facts, "segments", json_integer((json_int_t)index.segment_count));
}

static void check(ort_abstract_job *job) { choose_columns(job, &(size_t){0}); }

const ort_abstract_kind ort_tag_index_kind = {
    ORTHANT_TAG_INDEX_KIND,
    make,
    .partial = partial,
    .check = check,
};
