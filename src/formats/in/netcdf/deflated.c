/* HDF5 hands over chunks as they lie in the file, and libdeflate inflates them. Whatever is unusual (another filter,
 * another byte order, a chunk that was never written or does not inflate) is left to libnetcdf. */
#define H5Dread_chunk_vers 1 /* HDF5 2.0 gives the name to a function with another parameter */
#include <dlfcn.h>
#include <hdf5.h>
#include <libdeflate.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/threads.h"
#include "formats/in/boxes.h"
#include "formats/in/netcdf/file.h"

// clang-format off
#define HDF5_FUNCTIONS(X) \
    X(H5Eset_auto2) X(H5Fopen) X(H5Dopen2) X(H5Idec_ref) X(H5Dget_create_plist) X(H5Pget_nfilters) X(H5Pget_filter2) \
    X(H5Dget_type) X(H5Tget_order) X(H5Dget_space) X(H5Sget_simple_extent_dims) X(H5Dget_chunk_storage_size) \
    X(H5Dread_chunk)
// clang-format on

enum { READ_ONLY = 0, BYTES_FOR_A_THREAD = 256 << 10, BYTES_IN_FLIGHT = 64 << 20 };

typedef struct ort_deflated {
    HDF5_FUNCTIONS(ORTHANT_POINTER_TO)
    hid_t file, dataset; /* negative if libnetcdf must do the reading */
    const ort_file_array *array;
    bool shuffled;
} ort_deflated;

typedef struct job {
    ort_netcdf_file *netcdf;
    const ort_file_array *array;
    ort_cells out;
    ort_tiles chunks;
    atomic_uint_fast64_t next;
    pthread_mutex_t libraries;
} job;

typedef struct worker {
    struct libdeflate_decompressor *inflater;
    ort_buffer stored, inflated, cells;
} worker;

static ort_status start(ort_netcdf_file *netcdf, ort_error *err) {
    ort_deflated *self = netcdf->deflated = calloc(1, sizeof *self);
    if (!self) return ort_no_memory(err);
    bool found = true;
#define SYMBOL(function) #function /* after the macros of HDF5's versions */
#define FIND(function) found &= (self->function = dlsym(netcdf->library->handle, SYMBOL(function))) != NULL;
    HDF5_FUNCTIONS(FIND)
    self->dataset = H5I_INVALID_HID;
    self->file = found ? self->H5Fopen(netcdf->file.path, READ_ONLY, H5P_DEFAULT) : H5I_INVALID_HID;
    return ORTHANT_OK;
}

static bool is_usual(ort_deflated *self, const ort_box *whole) {
    hid_t properties = self->H5Dget_create_plist(self->dataset), type = self->H5Dget_type(self->dataset),
          space = self->H5Dget_space(self->dataset);
    int filters = self->H5Pget_nfilters(properties);
    hsize_t extent[H5S_MAX_RANK];
    bool usual = (filters == 1 || filters == 2) && self->H5Tget_order(type) == H5T_ORDER_LE &&
                 self->H5Sget_simple_extent_dims(space, extent, NULL) == (int)self->array->rank;
    for (int i = 0; i < filters && usual; i++)
        usual = self->H5Pget_filter2(properties, (unsigned)i, NULL, NULL, NULL, 0, NULL, NULL) ==
                (i == filters - 1 ? H5Z_FILTER_DEFLATE : H5Z_FILTER_SHUFFLE);
    for (unsigned d = 0; d < self->array->rank && usual; d++) usual = extent[d] == whole->size[d];
    self->shuffled = filters == 2 && ort_dtype_size(self->array->dtype) > 1;
    self->H5Idec_ref(properties);
    self->H5Idec_ref(type);
    self->H5Idec_ref(space);
    return usual;
}

static void close_dataset(ort_deflated *self) {
    if (self->dataset >= 0) self->H5Idec_ref(self->dataset);
    self->dataset = H5I_INVALID_HID;
}

static void turn_to(const ort_netcdf_file *netcdf, const ort_file_array *array) {
    ort_deflated *self = netcdf->deflated;
    const ort_netcdf_address *address = array->address;
    close_dataset(self);
    self->array = array;
    /* The first is libnetcdf's name for a variable that is named like a dimension but is not its coordinate. */
    static const char *const prefixes[] = {"_nc4_non_coord_", ""};
    for (size_t i = 0; i < ORTHANT_COUNT(prefixes) && self->file >= 0 && self->dataset < 0; i++) {
        ort_buffer name = {0};
        ort_buffer_print(&name, "%s%s%s", address->folder, prefixes[i], address->name);
        if (!name.failed) self->dataset = self->H5Dopen2(self->file, (const char *)name.bytes, H5P_DEFAULT);
        ort_buffer_free(&name);
    }
    ort_box whole = ort_array_whole(&netcdf->file, array);
    if (self->dataset >= 0 && !is_usual(self, &whole)) close_dataset(self);
}

static inline __attribute__((always_inline)) void interleave(const uint8_t *restrict planes, size_t count, size_t size,
                                                             uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < size; byte++) out[i * size + byte] = planes[byte * count + i];
}

static void unshuffle(const uint8_t *planes, size_t count, size_t size, uint8_t *out) {
    if (size == 2) interleave(planes, count, 2, out);
    else if (size == 4) interleave(planes, count, 4, out);
    else interleave(planes, count, 8, out);
}

static bool fetch(job *task, const ort_box *chunk, ort_buffer *stored) {
    const ort_deflated *self = task->netcdf->deflated;
    hsize_t place[ORTHANT_MAX_DIMENSIONS], size = 0;
    uint32_t skipped_filters = 0;
    for (unsigned d = 0; d < task->array->rank; d++) place[d] = chunk->start[d];
    pthread_mutex_lock(&task->libraries);
    self->H5Eset_auto2(H5E_DEFAULT, NULL, NULL); /* each thread has its own setting */
    bool found = self->H5Dget_chunk_storage_size(self->dataset, place, &size) >= 0 && size &&
                 ort_buffer_reset(stored, size) &&
                 self->H5Dread_chunk(self->dataset, H5P_DEFAULT, place, &skipped_filters, stored->bytes) >= 0;
    pthread_mutex_unlock(&task->libraries);
    return found && !skipped_filters;
}

static ort_status read_chunk(job *task, worker *own, const ort_box *chunk, ort_error *err) {
    const ort_cells *out = &task->out;
    size_t size = ort_dtype_size(out->dtype), bytes = chunk->cells * size;
    ort_box part = ort_box_intersect(out->dimensions, chunk, &out->box);
    uint64_t first, span = ort_box_span(out->dimensions, &out->box, &part, &first);
    bool in_place = part.cells == chunk->cells && span == part.cells, shuffled = task->netcdf->deflated->shuffled;
    uint8_t *cells = in_place ? (uint8_t *)out->data + first * size : ort_buffer_reset(&own->cells, bytes);
    uint8_t *inflated = shuffled ? ort_buffer_reset(&own->inflated, bytes) : cells;
    if (!cells || !inflated) return ort_no_memory(err);
    if (fetch(task, chunk, &own->stored) &&
        libdeflate_zlib_decompress(own->inflater, own->stored.bytes, own->stored.size, inflated, bytes, NULL) ==
            LIBDEFLATE_SUCCESS) {
        if (shuffled) unshuffle(inflated, chunk->cells, size, cells);
    } else {
        pthread_mutex_lock(&task->libraries);
        ort_status status = ort_netcdf_get(task->netcdf, task->array, chunk = &part, cells, err);
        pthread_mutex_unlock(&task->libraries);
        ORTHANT_TRY(status);
    }
    if (!in_place) ort_cells_copy(out, &part, &(ort_values){out->dtype, chunk->cells, cells}, chunk);
    return ORTHANT_OK;
}

static ort_status read_chunks(void *context, int thread, ort_error *err) {
    (void)thread;
    job *task = context;
    worker own = {libdeflate_alloc_decompressor()};
    ort_status status = own.inflater ? ORTHANT_OK : ort_no_memory(err);
    for (uint64_t i; status == ORTHANT_OK && (i = task->next++) < task->chunks.range.cells;) {
        ort_box chunk = ort_tile(&task->chunks, i);
        status = read_chunk(task, &own, &chunk, err);
    }
    libdeflate_free_decompressor(own.inflater);
    ort_buffer_free(&own.stored);
    ort_buffer_free(&own.inflated);
    ort_buffer_free(&own.cells);
    return status;
}

ort_status ort_deflated_read(ort_netcdf_file *self, const ort_file_array *array, const ort_box *box, void *out,
                             ort_error *err) {
    if (!self->deflated) ORTHANT_TRY(start(self, err));
    if (self->deflated->array != array) turn_to(self, array);
    if (self->deflated->dataset < 0) return ort_netcdf_get(self, array, box, out, err);
    job task = {self,
                array,
                {array->rank, *box, array->dtype, out},
                ort_tiles_over(array->rank, array->chunk, box),
                .libraries = PTHREAD_MUTEX_INITIALIZER};
    uint64_t chunks = task.chunks.range.cells, bytes = ort_tile(&task.chunks, 0).cells * ort_dtype_size(array->dtype);
    uint64_t threads = ORTHANT_MIN((uint64_t)self->file.reading->threads, chunks);
    threads = ORTHANT_MIN(threads, ORTHANT_MIN(chunks * bytes / BYTES_FOR_A_THREAD, BYTES_IN_FLIGHT / (3 * bytes)));
    return threads < 2 ? read_chunks(&task, 0, err) : ort_run_threads((int)threads, read_chunks, &task, err);
}

void ort_deflated_close(ort_netcdf_file *self) {
    if (!self->deflated) return;
    close_dataset(self->deflated);
    if (self->deflated->file >= 0) self->deflated->H5Idec_ref(self->deflated->file);
    free(self->deflated);
    self->deflated = NULL;
}
