/* The parts of other formats that we read ourselves. Their seeds are files in inputs/, from the formats' own writers.
 */
#include <fcntl.h>
#include <unistd.h>

#include "formats/arrow_stream.h"
#include "formats/flatbuffer.h"
#include "formats/in/netcdf/classic.h"
#include "fuzz.h"
#include "write/table_writer.h"

enum { MESSAGE_BODY_SIZE = 3, MOST_ROWS = 1 << 12 };

/* On a pipe nothing tells whether the bytes that a message promises will come, so the reader makes room for them. */
static bool has_all_that_it_promises(ort_cursor in) {
    while (in.left && !in.failed) {
        size_t size = ort_cursor_u64(&in) >> 32;
        ort_cursor header = {ort_cursor_take(&in, size), size};
        if (size && !in.failed)
            ort_cursor_take(&in, (size_t)ort_flat_int(ort_flat_root(&header), MESSAGE_BODY_SIZE, 8));
    }
    return !in.failed;
}

static void run_arrow(ort_cursor input) {
    if (!has_all_that_it_promises(input)) return;
    fuzz_write_file("stream", input.at, input.left);
    ort_arrow_stream stream = {open("stream", O_RDONLY | O_CLOEXEC)};
    ort_dataset *dataset;
    ort_table_writer *writer;
    FUZZ_MUST(ort_dataset_open_to_write("d", &dataset, &fuzz_error));
    FUZZ_MUST(ort_table_writer_open(dataset, &(ort_table_options){false, 64, 64 << 20, 1}, &writer, &fuzz_error));
    for (ort_arrow_event event; fuzz_worked(ort_arrow_next(&stream, &event, &fuzz_error));) {
        if (event == ORTHANT_ARROW_END || stream.batch.rows > MOST_ROWS) break;
        if (!fuzz_worked(event == ORTHANT_ARROW_SCHEMA
                             ? ort_table_writer_declare(writer, &stream.batch, "a", &fuzz_error)
                             : ort_table_writer_add(writer, &stream.batch, &fuzz_error)))
            break;
    }
    ort_table_writer_close(writer);
    ort_dataset_close(dataset);
    close(stream.fd);
    ort_arrow_stream_free(&stream);
}

const fuzz_target fuzz_arrow = {"arrow", NULL, run_arrow, 500};

static void run_netcdf_header(ort_cursor input) {
    fuzz_write_file("a.nc", input.at, input.left);
    fuzz_worked(ort_classic_check_length("a.nc", &fuzz_error));
}

const fuzz_target fuzz_netcdf_header = {"netcdf-header", NULL, run_netcdf_header, 500};
