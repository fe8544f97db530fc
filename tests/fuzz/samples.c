#include "samples.h"

#include <math.h>
#include <string.h>

#include "write/grid_writer.h"
#include "write/table_writer.h"

enum { ROWS = 10, TAGGED_ROWS = 96, TAGGED_COLUMNS = 3, MOST_JETS = 3, STEPS = 4, LATITUDES = 3, LONGITUDES = 4 };

static ort_buffer provenance_of(const char *json) { return (ort_buffer){(uint8_t *)json, strlen(json)}; }

static ort_status write_batch(const char *folder, const ort_batch *batch, const ort_table_options *options) {
    ort_buffer provenance = provenance_of(
        "{\"sources\":[{\"file\":\"a.root\",\"rows\":10,\"table\":\"Events\"}],"
        "\"attributes\":{\"title\":\"Some events of no experiment, with a title of such a length that an append, which leaves "
        "it as it is, stores the provenance as a patch to the one before\"}}");
    ort_dataset *dataset;
    ort_table_writer *writer = NULL;
    ORTHANT_TRY(ort_dataset_open_to_write(folder, &dataset, &fuzz_error));
    ort_status status =
        dataset->is_grid ? ORTHANT_INVALID : ort_table_writer_open(dataset, options, &writer, &fuzz_error);
    if (status == ORTHANT_OK) status = ort_table_writer_declare(writer, batch, "a.root", &fuzz_error);
    if (status == ORTHANT_OK) status = ort_table_writer_add(writer, batch, &fuzz_error);
    if (status == ORTHANT_OK) status = ort_table_writer_commit(writer, &provenance, &fuzz_error);
    ort_table_writer_close(writer);
    ort_dataset_close(dataset);
    return status;
}

static ort_status write_table(const char *folder, size_t rows, size_t columns, bool append) {
    static const ort_field fields[] = {
        {"run", "", ORTHANT_DTYPE_INT32},
        {"event", "", ORTHANT_DTYPE_UINT64},
        {"flag", "", ORTHANT_DTYPE_BOOL},
        {"tag", "", ORTHANT_DTYPE_STRING},
        {"met", "{\"units\":\"GeV\"}", ORTHANT_DTYPE_FLOAT32},
        {"w", "", ORTHANT_DTYPE_FLOAT64},
        {"Jet_pt", "", ORTHANT_DTYPE_FLOAT32, 1},
        {"Jet_eta", "", ORTHANT_DTYPE_FLOAT32, 1},
        {"Jet_phi", "", ORTHANT_DTYPE_FLOAT32, 1},
        {"Jet_mass", "", ORTHANT_DTYPE_FLOAT32, 1},
        {"Jet_mother", "", ORTHANT_DTYPE_INT32, 1},
    };
    static const uint8_t flags[TAGGED_ROWS / 8] = {0x25, 2, 0, 0, 0, 0, 0, 0, 0, 1}, validity[] = {0xdf, 0xff};
    static int64_t jets[TAGGED_ROWS + 1], letters[TAGGED_ROWS + 1];
    static int32_t runs[TAGGED_ROWS], mothers[TAGGED_ROWS];
    static uint64_t events[TAGGED_ROWS];
    static float floats[TAGGED_ROWS], angles[TAGGED_ROWS];
    static double weights[TAGGED_ROWS];
    for (int i = 0; i < TAGGED_ROWS; i++) {
        jets[i + 1] = jets[i] + i % (MOST_JETS + 1);
        letters[i + 1] = letters[i] + i % 3;
        runs[i] = i % 31 == 7 ? 2 : 1 + 2 * (i % 2), mothers[i] = i % 3 - 1, events[i] = (uint64_t)(i * 37 % 23);
        floats[i] = 10.5F * (float)(i % 7), angles[i] = 0.5F * (float)(i % 9 - 4), weights[i] = 1 - 0.25 * i;
    }
    const ort_field_data data[] = {
        {.values = runs},
        {.values = events},
        {.values = flags},
        {.values = letters, .text = "abcabcabcabc"},
        {.values = floats},
        {.validity = validity, .values = weights},
        {{jets}, .values = floats},
        {{jets}, .values = angles},
        {{jets}, .values = angles},
        {{jets}, .values = floats},
        {{jets}, .values = mothers},
    };
    return write_batch(folder, &(ort_batch){ORTHANT_MIN(columns, ORTHANT_COUNT(fields)), fields, data, rows, 64 * rows},
                       &(ort_table_options){append, 8, 64 << 20, 1});
}

ort_status fuzz_write_events(const char *folder, bool append) { return write_table(folder, ROWS, SIZE_MAX, append); }
ort_status fuzz_write_tagged(const char *folder) { return write_table(folder, TAGGED_ROWS, TAGGED_COLUMNS, false); }

ort_status fuzz_write_patched(const char *folder) {
    enum { FIRST_ROWS = 48, MORE_ROWS = 2, APPENDS = 4 };
    static const ort_field fields[] = {{"event", "", ORTHANT_DTYPE_UINT64}, {"w", "", ORTHANT_DTYPE_FLOAT64}};
    uint64_t events[FIRST_ROWS];
    double weights[FIRST_ROWS];
    for (unsigned i = 0; i < FIRST_ROWS; i++)
        events[i] = i < MORE_ROWS ? i : ort_hash_mix(1, i) >> 1, weights[i] = sin(i);
    const ort_field_data data[] = {{.values = events}, {.values = weights}};
    for (unsigned i = 0; i <= APPENDS; i++) {
        size_t rows = i ? MORE_ROWS : FIRST_ROWS;
        ORTHANT_TRY(write_batch(folder, &(ort_batch){ORTHANT_COUNT(fields), fields, data, rows, 16 * rows},
                                &(ort_table_options){true, 64, 64 << 20, 1}));
    }
    return ORTHANT_OK;
}

enum { TIME, LAT, LON, TAS, LAND, NAME };

typedef struct sample_grid {
    ort_grid grid;
    uint64_t first_step;
    ort_strings pool;
} sample_grid;

static ort_status read_cells(ort_grid *grid, size_t number, const ort_box *box, void *out, uint8_t *states,
                             ort_error *err) {
    sample_grid *self = (sample_grid *)grid;
    const ort_variable_facts *facts = &grid->variables[number].facts;
    for (uint64_t i = 0; i < box->cells; i++) {
        uint64_t at[3] = {0}, rest = i;
        for (unsigned d = facts->rank; d--; rest /= box->size[d])
            at[facts->dimensions[d]] = box->start[d] + rest % box->size[d];
        double step = (double)(at[TIME] + self->first_step), lat = (double)at[LAT], lon = (double)at[LON];
        bool is_missing = number >= TAS && at[LAT] == 1 && at[LON] == 2;
        if (states) states[i] = is_missing ? ORTHANT_NULL : ORTHANT_PRESENT;
        if (number == TAS) ((float *)out)[i] = is_missing ? NAN : (float)(280 + 9 * sin(step + lon) + lat);
        else if (number == LAND) ((int32_t *)out)[i] = !is_missing && lon > lat;
        else if (number != NAME)
            ((double *)out)[i] = number == TIME ? 20 * step : number == LAT ? 40 * lat - 40 : 90 * lon;
        else if (!ort_strings_intern(&self->pool, "abc", at[LAT], (const ort_string **)out + i))
            return ort_no_memory(err);
    }
    return ORTHANT_OK;
}

/* The caller of an append has to match the axes. */
static bool has_the_axes(const ort_dataset *dataset, const ort_dimension *axes) {
    bool same = dataset->is_grid && dataset->dimension_count == TAS && dataset->growing == TIME;
    for (size_t d = 0; same && d < TAS; d++)
        same =
            strcmp(dataset->dimensions[d].name, axes[d].name) == 0 && dataset->dimensions[d].length == axes[d].length;
    return same;
}

ort_status fuzz_write_grid(const char *folder, bool append) {
    static const ort_dimension dimensions[] = {{"time", STEPS}, {"lat", LATITUDES}, {"lon", LONGITUDES}};
    static const ort_grid_variable variables[] = {
        {"time",
         "{\"units\":\"days since 1970-01-01\"}",
         ORTHANT_DTYPE_FLOAT64,
         {1, {TIME}, ORTHANT_TIME, {ORTHANT_STANDARD, 0, 86400}, ORTHANT_DTYPE_FLOAT64, TIME}},
        {"lat",
         "{\"units\":\"degrees_north\"}",
         ORTHANT_DTYPE_FLOAT64,
         {1, {LAT}, .file_dtype = ORTHANT_DTYPE_FLOAT64, LAT}},
        {"lon", "{}", ORTHANT_DTYPE_FLOAT64, {1, {LON}, ORTHANT_LONGITUDE, .file_dtype = ORTHANT_DTYPE_FLOAT64, LON}},
        {"tas",
         "{\"valid_min\":{\"dtype\":\"float32\",\"values\":[0]}}",
         ORTHANT_DTYPE_FLOAT32,
         {3, {TIME, LAT, LON}, .file_dtype = ORTHANT_DTYPE_FLOAT32, TAS}},
        {"land", "{}", ORTHANT_DTYPE_INT32, {2, {LAT, LON}, .file_dtype = ORTHANT_DTYPE_INT32, LAND}},
        {"name", "{}", ORTHANT_DTYPE_STRING, {1, {LAT}, .file_dtype = ORTHANT_DTYPE_STRING, NAME}},
    };
    sample_grid self = {
        {"{}", dimensions, variables, ORTHANT_COUNT(dimensions), ORTHANT_COUNT(variables), TIME, read_cells},
        append ? STEPS : 0};
    ort_grid_options options = {append ? ORTHANT_GRID_APPEND : ORTHANT_GRID_ANEW, append ? NULL : "time=3,lat=2,lon=4",
                                .spread = 1, .memory = 64 << 20, .threads = 1};
    ort_buffer provenance = provenance_of("{\"sources\":[{\"file\":\"a.nc\"}],\"attributes\":{\"title\":\"t\"}}");
    ort_dataset *dataset;
    ORTHANT_TRY(ort_dataset_open_to_write(folder, &dataset, &fuzz_error));
    ort_status status = append && !has_the_axes(dataset, dimensions)
                            ? ORTHANT_INVALID
                            : ort_grid_write(dataset, &self.grid, &options, &provenance, &(uint64_t){0}, &fuzz_error);
    ort_dataset_close(dataset);
    ort_strings_free(&self.pool);
    return status;
}

ort_dataset *fuzz_open(const char *folder) {
    ort_dataset *dataset;
    FUZZ_MUST(ort_dataset_open(folder, NULL, &dataset, &fuzz_error));
    return dataset;
}

void fuzz_add_abstract(const char *folder, const char *name, const char *const *words) {
    ort_options *options = fuzz_new_options();
    ort_dataset *dataset = fuzz_open(folder);
    for (; *words; words += 2) FUZZ_MUST(ort_options_set(options, words[0], words[1], &fuzz_error));
    FUZZ_MUST(ort_dataset_abstract(dataset, name, options, &fuzz_error));
    ort_dataset_close(dataset);
}
