/* NetCDF-4, shuffled and deflated. The growing dimension is unlimited, so that NCO can join exports along it. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "formats/netcdf/library.h"
#include "formats/out/assembly.h"
#include "formats/out/attributes.h"
#include "formats/out/files.h"

enum { LEAST_CHUNK_CELLS = 1 << 10, MOST_CHUNK_CELLS = 1 << 20, DEFLATE_LEVEL = 1 };

static const nc_type types[ORTHANT_DTYPE_COUNT] = {NC_BYTE,  NC_BYTE,   NC_BYTE,   NC_SHORT, NC_INT,
                                                   NC_INT64, NC_UBYTE,  NC_USHORT, NC_UINT,  NC_UINT64,
                                                   NC_FLOAT, NC_DOUBLE, NC_STRING};

typedef struct netcdf_file {
    ort_scope *scope;
    const char *path;
    const ort_netcdf *library;
    int id;
    bool open, has_lock;
} netcdf_file;

static void hold_lock(netcdf_file *file, bool wanted) {
    if (wanted != file->has_lock) (wanted ? ort_netcdf_lock : ort_netcdf_unlock)();
    file->has_lock = wanted;
}

/* libnetcdf crashes if HDF5 fails to close a file. So one that cannot be flushed stays open, and is only emptied. */
static int close_file(netcdf_file *file) {
    int status = file->library->nc_sync(file->id);
    file->open = false;
    if (status == NC_NOERR) return file->library->nc_close(file->id);
    return truncate(file->path, 0) == 0 ? status : errno;
}

static void abandon(void *thing) {
    netcdf_file *file = thing;
    hold_lock(file, file->open);
    if (file->open) close_file(file);
    hold_lock(file, false);
}

static void check(const netcdf_file *file, int status, const char *kind, const char *name) {
    if (status == NC_NOERR) return;
    if (status == NC_ENOMEM) ORTHANT_DO(file->scope, ort_no_memory(ort_scope_error(file->scope)));
    const char *reason = status == NC_EHDFERR ? "HDF5 could not write; is the disk full?"
                         : status > 0         ? ort_cause(status)
                                              : file->library->nc_strerror(status);
    if (name) ort_raise(file->scope, ORTHANT_IO, "%s '%s': %s", kind, name, reason);
    ort_raise(file->scope, ORTHANT_IO, "%s", reason);
}

static int put_attribute(const netcdf_file *file, int variable, const char *name, const json_t *value,
                         bool of_strings) {
    const ort_netcdf *library = file->library;
    ort_values numbers = ort_attribute_numbers(file->scope, value);
    if (numbers.dtype)
        return library->nc_put_att(file->id, variable, name, types[numbers.dtype], numbers.count, numbers.data);
    const json_t *list = json_object_get(value, "values");
    if (json_is_string(json_array_get(list, 0))) {
        const char **texts = ort_scope_zeroed(file->scope, json_array_size(list), sizeof *texts);
        for (size_t i = 0; i < json_array_size(list); i++) texts[i] = json_string_value(json_array_get(list, i));
        return library->nc_put_att_string(file->id, variable, name, json_array_size(list), texts);
    }
    const char *text = json_is_string(value) ? json_string_value(value) : ort_scope_dump(file->scope, value);
    if (of_strings && strcmp(name, "_FillValue") == 0)
        return library->nc_put_att_string(file->id, variable, name, 1, &text);
    return library->nc_put_att_text(file->id, variable, name,
                                    json_is_string(value) ? json_string_length(value) : strlen(text), text);
}

static void put_attributes(const netcdf_file *file, int variable, const char *text, bool of_strings) {
    json_t *attributes = ort_scope_parse(file->scope, text), *value;
    const char *name;
    json_object_foreach(attributes, name, value) {
        int status = put_attribute(file, variable, name, value, of_strings);
        if (status == NC_EBADNAME || status == NC_ENAMEINUSE || status == NC_EMAXNAME)
            ort_scope_say(file->scope, "left out the attribute '%s': NetCDF does not allow that name", name);
        else check(file, status, "attribute", name);
    }
}

typedef struct netcdf_variable {
    ort_grid *grid;
    size_t number;
    const ort_grid_variable *source;
    int id;
    size_t width; /* if not 0, each string is this many chars */
    ort_box whole, first_tile;
} netcdf_variable;

/* libnetcdf's form of a box's start or size, with a last dimension for chars. */
typedef struct corner {
    size_t at[ORTHANT_MAX_DIMENSIONS + 1];
} corner;

static corner corner_of(const netcdf_variable *variable, const uint64_t *numbers, size_t last) {
    corner made;
    memcpy(made.at, numbers, ORTHANT_MAX_DIMENSIONS * sizeof *numbers);
    made.at[variable->source->facts.rank] = last;
    return made;
}

/* A chunk lies within one step, unless that is tiny. Each tile holds whole chunks, so each is compressed once and HDF5
 * needs no cache. Its filters do not take strings of variable length. */
static void choose_chunks(const netcdf_file *file, const netcdf_variable *variable, int growing) {
    const ort_box *tile = &variable->first_tile;
    bool compressed =
        tile->cells >= LEAST_CHUNK_CELLS && (variable->width || variable->source->dtype != ORTHANT_DTYPE_STRING);
    if (!tile->cells || (growing < 0 && !compressed)) return;
    ort_box step = *tile;
    if (growing >= 0) step.size[growing] = 1;
    ort_box chunk = ort_first_slab(&step, variable->source->facts.rank, MOST_CHUNK_CELLS);
    if (growing >= 0) {
        while (chunk.size[growing] * chunk.cells < LEAST_CHUNK_CELLS) chunk.size[growing] *= 2;
        chunk.size[growing] = ORTHANT_MIN(chunk.size[growing], tile->size[growing]);
    }
    const char *name = variable->source->name;
    check(file,
          file->library->nc_def_var_chunking(file->id, variable->id, NC_CHUNKED,
                                             corner_of(variable, chunk.size, variable->width).at),
          "variable", name);
    check(file, file->library->nc_set_var_chunk_cache(file->id, variable->id, 1, 1, 1), "variable", name);
    if (compressed)
        check(file, file->library->nc_def_var_deflate(file->id, variable->id, true, true, DEFLATE_LEVEL), "variable",
              name);
}

/* Without the lock, since the grid may itself read NetCDF files. */
static ort_values read_tile(netcdf_file *file, const netcdf_variable *variable, const ort_box *tile, ort_buffer *room) {
    hold_lock(file, false);
    ort_values values = ort_grid_read_box(file->scope, variable->grid, variable->number, tile, room);
    hold_lock(file, true);
    return values;
}

static size_t longest_string(netcdf_file *file, const netcdf_variable *variable, ort_buffer *room) {
    size_t longest = 1;
    for (ort_box tile = variable->first_tile; tile.cells;
         ort_next_slab(&variable->whole, variable->source->facts.rank, &variable->first_tile, &tile)) {
        const ort_scalar *strings = read_tile(file, variable, &tile, room).data;
        for (size_t i = 0; i < tile.cells; i++) longest = ORTHANT_MAX(longest, ort_string_size(strings[i].s));
    }
    return longest;
}

/* Gives the rank in the file. */
static int add_chars(netcdf_file *file, netcdf_variable *variable, int *dimensions, ort_buffer *room) {
    int rank = (int)variable->source->facts.rank;
    if (variable->source->dtype != ORTHANT_DTYPE_STRING || variable->source->facts.file_dtype != ORTHANT_DTYPE_UINT8)
        return rank;
    variable->width = longest_string(file, variable, room);
    if (!rank && variable->width == 1) return rank;
    variable->first_tile = ort_first_slab(&variable->whole, (unsigned)rank, ORTHANT_TILE_CELLS / variable->width + 1);
    const char *name = ort_scope_print(file->scope, "%s_chars", variable->source->name);
    while (ort_cf_find_dimension(variable->grid, name) >= 0) name = ort_scope_print(file->scope, "%s_", name);
    check(file, file->library->nc_def_dim(file->id, name, variable->width, &dimensions[rank]), "dimension", name);
    return rank + 1;
}

static netcdf_variable define_variable(netcdf_file *file, ort_grid *grid, size_t number, const int *dimensions,
                                       ort_buffer *room) {
    const ort_grid_variable *source = &grid->variables[number];
    netcdf_variable variable = {grid, number, source, .whole = ort_grid_whole(grid, &source->facts)};
    variable.first_tile = ort_first_tile(&variable.whole, source->facts.rank, ORTHANT_TILE_CELLS);
    int own[ORTHANT_MAX_DIMENSIONS + 1], rank = add_chars(file, &variable, own, room);
    for (unsigned d = 0; d < source->facts.rank; d++) own[d] = dimensions[source->facts.dimensions[d]];
    nc_type type = variable.width ? NC_CHAR : types[source->dtype];
    check(file, file->library->nc_def_var(file->id, source->name, type, rank, own, &variable.id), "variable",
          source->name);
    choose_chunks(file, &variable, ort_cf_axis_of(&source->facts, grid->growing));
    /* Every cell is written. This comes first, since it removes a _FillValue. */
    if (type != NC_STRING)
        check(file, file->library->nc_def_var_fill(file->id, variable.id, NC_NOFILL, NULL), "variable", source->name);
    put_attributes(file, variable.id, source->attributes, type == NC_STRING);
    return variable;
}

/* As chars, or as pointers to text. */
static const void *lay_out_strings(ort_scope *scope, const netcdf_variable *variable, const ort_values *values,
                                   ort_buffer *out) {
    const char *fill = ort_attribute_text(ort_scope_parse(scope, variable->source->attributes), "_FillValue");
    out->size = 0;
    for (size_t i = 0; i < values->count; i++) {
        const ort_string *string = ((const ort_scalar *)values->data)[i].s;
        const char *text = values->states[i] ? fill : ort_string_text(string);
        size_t size = values->states[i] ? strlen(fill) : ort_string_size(string);
        if (variable->width) {
            ort_buffer_add(out, text, size = ORTHANT_MIN(size, variable->width));
            ort_buffer_fill(out, 0, variable->width - size);
        } else if (strlen(text) == size) {
            ort_buffer_add(out, &text, sizeof text);
        } else {
            ort_raise(scope, ORTHANT_BAD_DATA, "variable '%s' has a NUL in a string, which NetCDF cannot hold",
                      variable->source->name);
        }
    }
    ORTHANT_DO(scope, ort_buffer_status(out, ort_scope_error(scope)));
    return out->bytes;
}

static void put_values(netcdf_file *file, const netcdf_variable *variable, ort_buffer *room, ort_buffer *text) {
    for (ort_box tile = variable->first_tile; tile.cells;
         ort_next_slab(&variable->whole, variable->source->facts.rank, &variable->first_tile, &tile)) {
        ort_values values = read_tile(file, variable, &tile, room);
        if (values.dtype == ORTHANT_DTYPE_STRING) values.data = lay_out_strings(file->scope, variable, &values, text);
        check(file,
              file->library->nc_put_vara(file->id, variable->id, corner_of(variable, tile.start, 0).at,
                                         corner_of(variable, tile.size, variable->width).at, values.data),
              "variable", variable->source->name);
    }
}

void ort_write_netcdf(ort_scope *scope, const char *path, ort_grid *grid) {
    grid = ort_grid_encoded(scope, grid, true);
    netcdf_file *file = ort_scope_copy(scope, &(netcdf_file){scope, path}, sizeof *file);
    ort_scope_defer(scope, abandon, file);
    hold_lock(file, true);
    ORTHANT_DO(scope, ort_netcdf_load(&file->library, ort_scope_error(scope)));
    check(file, ort_netcdf_create(file->library, path, NC_NETCDF4 | NC_NOCLOBBER, &file->id), NULL, NULL);
    file->open = true;
    int *dimensions = ort_scope_zeroed(scope, grid->dimension_count, sizeof *dimensions);
    netcdf_variable *variables = ort_scope_zeroed(scope, grid->variable_count, sizeof *variables);
    ort_buffer *room = ort_scope_buffer(scope), *text = ort_scope_buffer(scope);
    for (size_t d = 0; d < grid->dimension_count; d++) {
        const ort_dimension *dimension = &grid->dimensions[d];
        size_t length = (int)d == grid->growing ? NC_UNLIMITED : dimension->length;
        check(file, file->library->nc_def_dim(file->id, dimension->name, length, &dimensions[d]), "dimension",
              dimension->name);
    }
    put_attributes(file, NC_GLOBAL, grid->attributes, false);
    for (size_t i = 0; i < grid->variable_count; i++) variables[i] = define_variable(file, grid, i, dimensions, room);
    check(file, file->library->nc_enddef(file->id), NULL, NULL);
    for (size_t i = 0; i < grid->variable_count; i++) put_values(file, &variables[i], room, text);
    check(file, close_file(file), NULL, NULL);
    hold_lock(file, false);
}
