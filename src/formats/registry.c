#include "formats/registry.h"

#include <string.h>

#include "formats/in/foreign.h"
#include "formats/in/python_events.h"
#include "formats/out/files.h"

// clang-format off
static const ort_file_format formats[] = {
    {"NetCDF", {".nc", ".nc4", ".cdf", ".grib", ".grb", ".grib2", ".grb2"}, {"CDF\1", "CDF\2", "CDF\5"},
     .probe = ort_netcdf_probe, .open_arrays = ort_netcdf_file_open, .write_grid = ort_write_netcdf},
    {"Zarr", {".zarr", ".zarr/"}, .is_folder = true,
     .probe = ort_zarr_probe, .open_arrays = ort_zarr_store_open, .write_grid = ort_write_zarr},
    {"Parquet", {".parquet"}, {"PAR1"}, .open_events = ort_python_events_open, .write_tables = ort_write_parquet},
    {"ROOT", {".root"}, {"root"}, .holds_many_tables = true, .drops_attributes = true,
     .open_events = ort_python_events_open, .write_tables = ort_write_root},
    {"Arrow", .signatures = {"ARROW1", "\xff\xff\xff\xff"}, .open_events = ort_python_events_open},
    {"CSV", {".csv"}, .drops_attributes = true, .write_tables = ort_write_csv},
};
// clang-format on

static const ort_file_format *const formats_end = formats + ORTHANT_COUNT(formats);

static bool has_signature(const ort_file_format *format, const ort_input_file *file) {
    for (size_t i = 0; i < ORTHANT_COUNT(format->signatures) && format->signatures[i]; i++) {
        size_t size = strlen(format->signatures[i]);
        if (size <= file->head_size && memcmp(file->head, format->signatures[i], size) == 0) return true;
    }
    return false;
}

ort_status ort_format_find(const ort_input_file *file, const ort_file_format **out, ort_error *err) {
    *out = NULL;
    for (const ort_file_format *format = formats; format < formats_end; format++)
        if (has_signature(format, file)) *out = format;
    for (const ort_file_format *format = formats; format < formats_end; format++) {
        bool matches = false;
        if (!*out && format->probe && format->is_folder == file->is_folder)
            ORTHANT_TRY(format->probe(file, &matches, err));
        if (matches) *out = format;
    }
    return ORTHANT_OK;
}

const ort_file_format *ort_format_of(const char *path) {
    ort_input_file file;
    ort_error ignored;
    const ort_file_format *format;
    bool is_read = ort_input_file_open(path, &file, &ignored) == ORTHANT_OK &&
                   ort_format_find(&file, &format, &ignored) == ORTHANT_OK;
    ort_input_file_close(&file);
    return is_read ? format : NULL;
}

const ort_file_format *ort_format_guess(const char *path) {
    const char *extension = strrchr(path, '.') ?: "";
    const ort_file_format *usual = NULL;
    for (const ort_file_format *format = formats; format < formats_end; format++) {
        if (!format->open_events && !format->open_arrays) continue;
        for (size_t i = 0; i < ORTHANT_COUNT(format->extensions) && format->extensions[i]; i++)
            if (strcasecmp(extension, format->extensions[i]) == 0) return format;
        if (!usual && format->open_events) usual = format;
    }
    return usual;
}

const ort_file_format *ort_format_to_write(ort_scope *scope, const char *location) {
    const char *extension = strrchr(location, '.') ?: "", *others = NULL, *last = NULL;
    for (const ort_file_format *format = formats; format < formats_end; format++) {
        if (!format->write_grid && !format->write_tables) continue;
        if (strcasecmp(extension, *format->extensions) == 0) return format;
        others = others ? ort_scope_print(scope, "%s, %s", others, last) : last;
        last = *format->extensions;
    }
    if (ort_store_has_scheme(location) || !ort_is_foreign_extension(extension)) return NULL;
    ort_raise(scope, ORTHANT_INVALID, "cannot write '%s': an output is a dataset, or a %s or %s file", location, others,
              last);
}
