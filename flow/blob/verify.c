/* The verifier's first stage: the envelope, where the tables lie, and the strings. */
#include "blob/verifier.h"

#include "base/error.h"
#include "base/hash.h"

#include <string.h>

static flow_status damaged(flow_error *error, const char *why) {
    return flow_error_set(error, FLOW_ERROR_DAMAGED, "damaged blob: %s", why);
}

/* The length of the character that starts with a byte above 127, or 0 if it is malformed. */
static size_t character_size(const unsigned char *at, size_t left) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t size = *at >= 0xF0 ? 4 : *at >= 0xE0 ? 3 : 2;
    if (*at < 0xC0 || *at > 0xF4 || size > left) return 0;
    uint32_t point = *at & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xC0) != 0x80) return 0;
        point = point << 6 | (at[i] & 0x3FU);
    }
    bool surrogate = point >= 0xD800 && point <= 0xDFFF;
    return point >= least[size] && point <= 0x10FFFF && !surrogate ? size : 0;
}

static bool is_utf8(const char *text, size_t size) {
    const unsigned char *bytes = (const unsigned char *)text;
    size_t i = 0;
    for (uint64_t word; i + sizeof word <= size; i += sizeof word) {
        memcpy(&word, bytes + i, sizeof word);
        if (word & 0x8080808080808080U) break;
    }
    for (size_t step; i < size; i += step) {
        step = bytes[i] < 0x80 ? 1 : character_size(bytes + i, size - i);
        if (!step) return false;
    }
    return true;
}

/* Reads the file at `*offset` and moves past it. Its path is NULL if it does not fit. */
static flow_blob_file next_file(const char *bytes, uint32_t size, uint64_t *offset) {
    uint32_t sizes[2];
    uint64_t path = *offset + sizeof sizes;
    if (path > size) return (flow_blob_file){0};
    memcpy(sizes, bytes + *offset, sizeof sizes);
    *offset = path + sizes[0] + sizes[1];
    if (*offset > size || !sizes[0] || bytes[path + sizes[0] - 1]) return (flow_blob_file){0};
    return (flow_blob_file){bytes + path, bytes + path + sizes[0], sizes[1]};
}

flow_blob_file flow_blob_file_at(const void *bytes, size_t index) {
    flow_blob_envelope envelope;
    memcpy(&envelope, bytes, sizeof envelope);
    flow_blob_file file = {0};
    uint64_t offset = envelope.sources.first;
    for (size_t i = 0; index < envelope.sources.count && i <= index; i++)
        file = next_file(bytes, envelope.size, &offset);
    return file;
}

static flow_status verify_envelope(const void *bytes, size_t size, uint64_t checksum,
                                   flow_error *error) {
    flow_blob_envelope envelope;
    if (size < sizeof envelope.magic || memcmp(bytes, FLOW_BLOB_MAGIC, sizeof envelope.magic) != 0)
        return flow_error_set(error, FLOW_ERROR_DAMAGED,
                              "not a blob: `flowc build` makes one from a .flow file");
    if (size < sizeof envelope) return damaged(error, "it is cut short");
    memcpy(&envelope, bytes, sizeof envelope);
    if (envelope.size != size)
        return flow_error_set(error, FLOW_ERROR_DAMAGED,
                              "damaged blob: it has %zu bytes, but should have %u", size,
                              (unsigned)envelope.size);
    if (checksum != envelope.checksum) return damaged(error, "its checksum is wrong");
    uint64_t offset = envelope.sources.first;
    for (uint32_t i = 0; i < envelope.sources.count; i++)
        if (!next_file(bytes, envelope.size, &offset).path)
            return damaged(error, "a source file lies outside it");

    static const char version[sizeof envelope.version] = FLOW_VERSION;
    if (envelope.revision == FLOW_BLOB_REVISION &&
        !memcmp(envelope.version, version, sizeof version))
        return FLOW_OK;
    for (size_t i = 0; i < sizeof version; i++)
        if (envelope.version[i] && (envelope.version[i] < ' ' || envelope.version[i] > '~'))
            envelope.version[i] = '?';
    return flow_error_set(error, FLOW_ERROR_VERSION,
                          "the blob was made by Flow %.16s (revision %u), and this is %s (revision "
                          "%d): build it again",
                          envelope.version, (unsigned)envelope.revision, FLOW_VERSION,
                          FLOW_BLOB_REVISION);
}

flow_status flow_verify_envelope(const void *bytes, size_t size, flow_error *error) {
    return verify_envelope(bytes, size, size > FLOW_UNSUMMED ? flow_blob_checksum(bytes, size) : 0,
                           error);
}

static bool table_fits(const flow_blob *blob, flow_span table, size_t item_size) {
    return table.first % 8 == 0 && (table.first >= sizeof *blob || !table.count) &&
           table.first + (uint64_t)table.count * item_size <= blob->envelope.size;
}

/* Opening writes to the instructions and routines after verifying, which must change nothing else.
 */
static bool stands_alone(const flow_blob *blob, flow_span table, size_t item_size) {
    uint64_t first = table.first, end = first + (uint64_t)table.count * item_size;
    if (first == end) return true;
    uint32_t overlapping = 0;
#define COUNT(name, item)                                                                          \
    overlapping += blob->name.count && blob->name.first < end &&                                   \
                   first < blob->name.first + (uint64_t)blob->name.count * sizeof(item);
    FLOW_BLOB_TABLES(COUNT)
#undef COUNT
    return overlapping == 1 &&
           (!blob->envelope.sources.count || blob->envelope.sources.first >= end);
}

static const char *layout_fault(const flow_blob *blob) {
    if (blob->envelope.size < sizeof *blob) return "its header is cut short";
#define FITS(name, item)                                                                           \
    if (!table_fits(blob, blob->name, sizeof(item))) return "the table of " #name " is misplaced";
    FLOW_BLOB_TABLES(FITS)
#undef FITS
    if (!stands_alone(blob, blob->instructions, sizeof(flow_instruction)))
        return "its instructions overlap another table or its sources";
    if (!stands_alone(blob, blob->routines, sizeof(flow_blob_routine)))
        return "its routines overlap another table or its sources";
    uint64_t edits = 0;
    for (uint32_t i = 0; i < blob->routines.count; i++)
        edits += flow_blob_routines(blob)[i].edit_count;
    if (edits != blob->edits.count) return "its routines do not share out its trace edits";
    if (blob->marks.count && blob->marks.count != blob->instructions.count)
        return "instructions and marks differ in number";
    const char *strings = flow_blob_strings(blob);
    if (!blob->strings.count || strings[0] || strings[blob->strings.count - 1])
        return "its strings do not begin and end with a NUL";
    if (!is_utf8(strings, blob->strings.count)) return "its strings are not UTF-8";
    if (!blob->name || blob->name >= blob->strings.count || !strings[blob->name])
        return "it has no name";
    if (blob->kinds.count != blob->registers.count) return "registers and kinds differ in number";
    if (blob->cell_count > FLOW_MAX_VALUE_WORDS * (uint64_t)blob->fields.count ||
        blob->remote_cell_count > FLOW_MAX_VALUE_WORDS * (uint64_t)blob->remotes.count)
        return "it has more cells than its fields need";
    return NULL;
}

static bool make_room(flow_verifier *verifier, flow_arena *arena) {
    const flow_blob *blob = verifier->blob;
    flow_blob_facts *facts = &verifier->facts;
    facts->stored = flow_arena_take(arena, blob->fields.count, sizeof *facts->stored);
    facts->own_cells = flow_arena_take(arena, blob->remote_cell_count, sizeof *facts->own_cells);
    verifier->cells = flow_arena_take(&verifier->work, blob->cell_count, sizeof *verifier->cells);
    verifier->remote_kinds = flow_arena_take(&verifier->work, blob->remote_cell_count, 1);
    return facts->stored && facts->own_cells && verifier->cells && verifier->remote_kinds;
}

static void note_stored_fields(flow_verifier *verifier) {
    const flow_blob_field *fields = flow_blob_fields(verifier->blob);
    for (uint32_t i = 0; i < verifier->blob->fields.count; i++)
        for (uint32_t word = 0; word < flow_type_words(fields[i].type); word++)
            verifier->facts.stored[i] |= verifier->cells[fields[i].cell + word].stored;
}

static flow_status verify_contents(flow_verifier verifier, flow_arena *arena,
                                   flow_blob_facts *facts, flow_error *error) {
    flow_status status = FLOW_OK;
    verifier.work.allocator = arena->allocator;
    if (make_room(&verifier, arena) && flow_verify_tables(&verifier) &&
        flow_verify_code(&verifier)) {
        note_stored_fields(&verifier);
        *facts = verifier.facts;
    } else if (verifier.fault) {
        status = flow_error_set(error, FLOW_ERROR_DAMAGED, "damaged blob: %s[%u]: %s",
                                verifier.table, (unsigned)verifier.item, verifier.fault);
    } else {
        status = flow_error_memory(error);
    }
    flow_arena_free(&verifier.work);
    return status;
}

flow_status flow_verify(const flow_blob *blob, size_t size, uint64_t checksum, flow_arena *arena,
                        flow_blob_facts *facts, flow_error *error) {
    flow_status status = verify_envelope(blob, size, checksum, error);
    if (status != FLOW_OK) return status;
    const char *fault = layout_fault(blob);
    if (fault) return damaged(error, fault);
    return verify_contents((flow_verifier){.blob = blob,
                                           .variant = FLOW_WATCHED,
                                           .code_end = blob->instructions.count},
                           arena, facts, error);
}

flow_status flow_verify_variant(const flow_blob *blob, flow_variant variant, flow_span made,
                                flow_allocator allocator, flow_error *error) {
    flow_arena arena = {.allocator = allocator};
    flow_blob_facts facts;
    flow_status status = verify_contents(
        (flow_verifier){.blob = blob, .variant = variant, .code_end = made.first + made.count},
        &arena, &facts, error);
    flow_arena_free(&arena);
    return status;
}
