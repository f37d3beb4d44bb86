/* Every name starts with the symbol, so files can be joined. */
#include "codegen/c/scene_file.h"

#include "base/hash.h"
#include "codegen/c/boilerplate.h"
#include "codegen/c/emit.h"
#include "codegen/c/from_lir.h"

#include <inttypes.h>

enum { LONGEST_NAME = 120 };

static const char *const carried_headers[] = {
#include "scene_headers.inc"
};

flow_scene_file flow_scene_file_begin(flow_allocator allocator, const char *symbol) {
    flow_scene_file file = {.symbol = symbol};
    file.text = file.later = file.units = file.behaviours = file.names =
        (flow_buffer){.allocator = allocator};
    flow_buffer_print(&file.text,
                      "/* A scene as C, written by Flow %s. Do not edit. Compile it with\n * %s\n"
                      " * and, for x86-64 processors that have them, -mavx2 -mbmi2.\n"
                      " * Give &%s to flow_scene_link_native(). */\n",
                      FLOW_VERSION, flow_emit_c_flags(), symbol);
    flow_write_opening(&file.text, carried_headers, FLOW_COUNT_OF(carried_headers));
    return file;
}

/* Returns its name's place in `names`, + 1. */
static uint64_t write_function(flow_scene_file *file, const flow_lir *f, const char *title,
                               flow_buffer *text) {
    uint32_t place = file->names.size;
    flow_buffer_print(&file->names, "%s_", file->symbol);
    flow_write_identifier(&file->names, title, LONGEST_NAME);
    flow_buffer_print(&file->names, "_%" PRIu32, file->written.count);
    flow_buffer_add(&file->names, "", 1);
    if (file->names.failed) return 0;
    flow_buffer_print(text, "\n/* ");
    flow_write_text(text, title, SIZE_MAX);
    flow_buffer_print(text, " */\n");
    flow_write_lir_function(f, file->names.bytes + place, text);
    return (uint64_t)place + 1;
}

void flow_scene_file_add_unit(flow_scene_file *file, const flow_lir *f, const char *title,
                              bool is_entry) {
    uint64_t hash = flow_lir_hash(f);
    uint64_t key = flow_mix(hash + (f->arguments << 8 | f->imports_argument)) | 1;
    uint64_t place = flow_map_get(&file->written, key);
    if (!place) place = write_function(file, f, title, is_entry ? &file->text : &file->later);
    file->text.failed |= !place || !flow_map_set(&file->text.allocator, &file->written, key, place);
    if (file->text.failed) return;
    flow_buffer_print(&file->units, "    {UINT64_C(0x%016" PRIX64 "), (void (*)(void))%s},\n", hash,
                      file->names.bytes + place - 1);
    file->unit_count++;
}

void flow_scene_file_add_behaviour(flow_scene_file *file, const flow_native_behaviour *behaviour) {
    flow_buffer *row = &file->behaviours;
    flow_buffer_print(row, "    {\"");
    flow_write_text(row, behaviour->prefab_name, SIZE_MAX);
    flow_buffer_print(row, "\", \"");
    flow_write_text(row, behaviour->name, SIZE_MAX);
    flow_buffer_print(row,
                      "\", %" PRIu32 ", %" PRIu32 ", %" PRIu32 ", %" PRIu32 ", %s_units + %" PRIu32
                      ", \"%s\", UINT64_C(0x%" PRIX64 ")},\n",
                      behaviour->prefab, behaviour->sparse, file->unit_count - file->first_unit,
                      behaviour->column_count, file->symbol, file->first_unit, behaviour->in_record,
                      behaviour->guesses);
    file->first_unit = file->unit_count;
    file->behaviour_count++;
}

static void take_in(flow_scene_file *file, flow_buffer *part) {
    if (part->size) flow_buffer_add(&file->text, part->bytes, part->size);
    file->text.failed |= part->failed;
    flow_buffer_free(part);
}

/* C has no empty arrays, so a row of zeros ends each. */
static void write_table(flow_scene_file *file, const char *kind, flow_buffer *rows) {
    flow_buffer_print(&file->text, "\nstatic const flow_native_%s %s_%ss[] = {\n", kind,
                      file->symbol, kind);
    take_in(file, rows);
    flow_buffer_print(&file->text, "    {0}};\n");
}

flow_buffer flow_scene_file_end(flow_scene_file *file) {
    take_in(file, &file->later);
    write_table(file, "unit", &file->units);
    write_table(file, "behaviour", &file->behaviours);
    flow_buffer_print(&file->text,
                      "\nextern const struct flow_native_scene %s;\n"
                      "const struct flow_native_scene %s = {\n"
                      "    \"%s\", %d, LIR_NEEDS_AVX2, %" PRIu32 ", %s_behaviours};\n",
                      file->symbol, file->symbol, FLOW_VERSION, FLOW_BLOB_REVISION,
                      file->behaviour_count, file->symbol);
    flow_write_closing(&file->text);
    flow_buffer_free(&file->names);
    flow_map_free(&file->text.allocator, &file->written);
    return file->text;
}
