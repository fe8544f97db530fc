/* The parts of other formats that we read ourselves. Their seeds are files in inputs/, from the formats' own writers.
 */
#include "formats/arrow_stream.h"
#include "formats/in/netcdf/classic.h"
#include "fuzz.h"
#include "write/table_writer.h"

enum { MOST_ROWS = 1 << 12 };

static void run_arrow(ort_cursor input) {
    ort_buffer aligned = {0};
    ort_buffer_add(&aligned, input.at, input.left);
    input = ort_cursor_over(&aligned);
    ort_arrow_stream stream = {0};
    ort_dataset *dataset;
    ort_table_writer *writer;
    FUZZ_MUST(ort_dataset_open_to_write("d", &dataset, &fuzz_error));
    FUZZ_MUST(ort_table_writer_open(dataset, &(ort_table_options){false, 64, 64 << 20, 1}, &writer, &fuzz_error));
    for (ort_arrow_event event; input.left && fuzz_worked(ort_arrow_next(&stream, &input, &event, &fuzz_error));) {
        if (stream.batch.rows > MOST_ROWS) break;
        if (!fuzz_worked(event == ORTHANT_ARROW_SCHEMA
                             ? ort_table_writer_declare(writer, &stream.batch, "a", &fuzz_error)
                             : ort_table_writer_add(writer, &stream.batch, &fuzz_error)))
            break;
    }
    ort_table_writer_close(writer);
    ort_dataset_close(dataset);
    ort_buffer_free(&aligned);
    ort_arrow_stream_free(&stream);
}

const fuzz_target fuzz_arrow = {"arrow", NULL, run_arrow, 500};

static void run_netcdf_header(ort_cursor input) {
    fuzz_write_file("a.nc", input.at, input.left);
    fuzz_worked(ort_classic_check_length("a.nc", &fuzz_error));
}

const fuzz_target fuzz_netcdf_header = {"netcdf-header", NULL, run_netcdf_header, 500};
