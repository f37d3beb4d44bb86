#include "scene/lookups.h"

#include "base/buffer.h"
#include "blob/keys.h"
#include "scene/core/values.h"
#include "scene/diagnostics/blame.h"

FLOW_SERVICE(cell) {
    (void)row, (void)count;
    const flow_blob *blob = context->blob;
    const flow_blob_column *column = &flow_blob_columns(blob)[index];
    uint32_t place = (uint32_t)flow_read_I(values[0]) - 1,
             words = flow_type_words((flow_type)flow_blob_pins(blob)[column->pins.first].type);
    if (place >= column->rows) place = 0;
    flow_copy_words(values, flow_blob_cells(blob) + column->first + (size_t)place * words, words);
    return true;
}

FLOW_INLINED flow_value find_row(const flow_blob *blob, const flow_blob_column *key,
                                 flow_value *words, uint32_t count) {
    const flow_blob_pin *pins = flow_blob_pins(blob) + key->pins.first;
    for (uint32_t i = 0; i < count; i++)
        words[i].bits = flow_clean_bits((flow_type)pins[i].type, words[i]);
    uint32_t place = flow_first_place(key, words, count);
    for (uint32_t probes = 0; probes < FLOW_MOST_PROBES; probes++) {
        const flow_value *entry = flow_blob_cells(blob) + key->first + (size_t)place * (count + 1);
        uint32_t i = 0;
        while (i < count && entry[i].bits == words[i].bits) i++;
        if (i == count || !entry[count].bits) return entry[count];
        place = flow_next_place(key, place);
    }
    return flow_word_I(0);
}

FLOW_SERVICE(row) {
    (void)row;
    const flow_blob *blob = context->blob;
    const flow_blob_column *key = &flow_blob_columns(blob)[index];
    values[0] = count == 1 ? find_row(blob, key, values, 1) : find_row(blob, key, values, count);
    return true;
}

/* A worker only stops: its rows then run again in order, and the first of them fails. */
FLOW_SERVICE(fail) {
    if (context->worker) return false;
    flow_scene *scene = flow_scene_of(context);
    const flow_blob *blob = context->blob;
    const flow_blob_site *site = &flow_blob_sites(blob)[index];
    const flow_blob_pin *pins = flow_blob_pins(blob) + site->pins.first;
    flow_refuse(scene, FLOW_ERROR_ARGUMENT, "%s", flow_blob_text(blob, site->subject));
    for (uint32_t i = 0; i < count && i < site->pins.count; i++) {
        const char *quote = pins[i].type == FLOW_NAME ? "'" : "";
        flow_refuse(scene, FLOW_ERROR_ARGUMENT, "%s%s %s %s%s%s", scene->error.message,
                    i ? " and" : "", flow_blob_text(blob, pins[i].name), quote,
                    *quote                      ? flow_name_text(scene, values[i].name)
                    : pins[i].type != FLOW_BOOL ? flow_number_text(flow_read_I(values[i])).text
                    : flow_read_B(values[i])    ? "true"
                                                : "false",
                    quote);
    }
    return flow_node_failed(context, row, FLOW_ERROR_ARGUMENT);
}
