#include "blob/dump.h"

#include "base/hash.h"
#include "blob/operands.h"

enum { ORIGIN_COLUMN = 56, LONGEST_TEXT = 200 };

#define PRINT(...) flow_buffer_print(dump->text, __VA_ARGS__)

flow_dump flow_dump_new(const flow_blob *blob, flow_buffer *text) {
    flow_dump dump = {.blob = blob, .text = text};
    for (uint32_t i = 0; i < blob->names.count; i++) {
        flow_string string = flow_blob_names(blob)[i];
        flow_name name = flow_name_hash(flow_blob_text(blob, string));
        if (name && !flow_map_set(&text->allocator, &dump.names, name, string)) text->failed = true;
    }
    return dump;
}

void flow_dump_free(flow_dump *dump) { flow_map_free(&dump->text->allocator, &dump->names); }

/* Control characters are escaped, and a very long text is cut between two characters. */
static void write_text(flow_dump *dump, const char *text) {
    const unsigned char *at = (const unsigned char *)text, *start = at;
    for (; *at && (at - start < LONGEST_TEXT || (*at & 0xC0) == 0x80); at++) {
        bool high_control = *at == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0;
        at += high_control;
        if (high_control || *at < ' ' || *at == 0x7F)
            PRINT("\\u%04X", *at);
        else
            flow_buffer_add(dump->text, at, 1);
    }
    if (*at) PRINT("...");
}

static void write_string(flow_dump *dump, const char *before, flow_string string) {
    PRINT("%s", before);
    write_text(dump, flow_blob_text(dump->blob, string));
}

static void write_lower(flow_dump *dump, const char *capitals) {
    for (; *capitals; capitals++)
        PRINT("%c", *capitals >= 'A' && *capitals <= 'Z' ? *capitals - 'A' + 'a' : *capitals);
}

static const char *phase_name(uint32_t phase) {
    static const char *const names[FLOW_PHASE_COUNT] = {"tick", "effect", "update"};
    return names[phase];
}

void flow_dump_constant(flow_dump *dump, flow_machine_type kind, flow_value value) {
    flow_string name =
        kind == FLOW_KIND_W ? (flow_string)flow_map_get(&dump->names, value.bits) : 0;
    if (name) {
        write_string(dump, "'", name);
        PRINT("'");
    } else if (kind == FLOW_KIND_B) {
        PRINT("%s", flow_read_B(value) ? "true" : "false");
    } else if (kind == FLOW_KIND_I) {
        PRINT("%ld", (long)flow_read_I(value));
    } else if (kind == FLOW_KIND_N) {
        PRINT("%s", flow_number_text(value.number).text);
    } else {
        PRINT("%llu", (unsigned long long)value.bits);
    }
}

/* Fields and remotes both stand in the order of their cells. */
static uint32_t first_cell(const flow_blob *blob, bool remote, uint32_t index) {
    return remote ? flow_blob_remotes(blob)[index].cell : flow_blob_fields(blob)[index].cell;
}

static void write_cell(flow_dump *dump, bool remote, uint32_t cell) {
    const flow_blob *blob = dump->blob;
    uint32_t low = 0, high = remote ? blob->remotes.count : blob->fields.count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(first_cell(blob, remote, middle) <= cell ? &low : &high) = middle;
    }
    const flow_blob_remote *remotes = flow_blob_remotes(blob);
    const flow_blob_field *fields = flow_blob_fields(blob);
    write_string(dump, " ", remote ? remotes[low].name : fields[low].name);
    if (flow_type_words(remote ? remotes[low].type : fields[low].type) > 1)
        PRINT(".%c", "xyzw"[cell - first_cell(blob, remote, low)]);
    if (!remote && fields[low].role == FLOW_ROLE_EFFECT_COUNT) PRINT(".count");
}

static void write_query(flow_dump *dump, uint32_t service, const flow_blob_query *query) {
    static const char *const folds[] = {"count", "sum", "average", "min", "max", "nearest"};
    static const char *const comparisons[] = {"==", "~=", "<", "<=", ">", ">="};
    const flow_blob_remote *remotes = flow_blob_remotes(dump->blob);
    if (service != FLOW_SERVICE_SELECT) PRINT(" %s", folds[query->fold]);
    if (service == FLOW_SERVICE_FOLD) return;
    write_string(dump, " [", query->population);
    if (query->shape != FLOW_EVERYWHERE)
        write_string(dump, query->shape == FLOW_BALL ? ", ball of " : ", box of ",
                     remotes[query->position].name);
    for (uint32_t i = 0; i < query->test_count; i++) {
        write_string(dump, ", ", remotes[query->tests[i].property].name);
        PRINT(" %s", comparisons[query->tests[i].comparison]);
    }
    if (query->value != FLOW_NONE) write_string(dump, ", value ", remotes[query->value].name);
    PRINT("%s]", query->flags & FLOW_QUERY_ORDERED ? ", ordered" : "");
}

/* The name of what a service's index stands for, or 0. */
static flow_string subject_of(const flow_blob *blob, uint32_t service, uint32_t index) {
    switch (service) {
    case FLOW_SERVICE_SEND:
    case FLOW_SERVICE_POST:
    case FLOW_SERVICE_BROADCAST:
    case FLOW_SERVICE_SCHEDULE:
    case FLOW_SERVICE_EVERY:
    case FLOW_SERVICE_UNSCHEDULE: return flow_blob_events(blob)[index].name;
    case FLOW_SERVICE_START:
    case FLOW_SERVICE_CANCEL_ONE:
    case FLOW_SERVICE_CANCEL: return flow_blob_resumes(blob)[index].name;
    case FLOW_SERVICE_HOLD:
    case FLOW_SERVICE_CHANGED: return flow_blob_fields(blob)[index].name;
    case FLOW_SERVICE_REQUEST: return flow_blob_requests(blob)[index].node;
    case FLOW_SERVICE_CELL:
    case FLOW_SERVICE_ROW: return flow_blob_columns(blob)[index].name;
    case FLOW_SERVICE_FAIL:
    case FLOW_SERVICE_LOG: return flow_blob_sites(blob)[index].subject;
    case FLOW_SERVICE_TRACE: return flow_blob_traces(blob)[index].node;
    case FLOW_SERVICE_SPAWN: return flow_blob_spawns(blob)[index].prefab;
    case FLOW_SERVICE_APPEND:
    case FLOW_SERVICE_INSERT:
    case FLOW_SERVICE_SET_ITEM:
    case FLOW_SERVICE_REMOVE:
    case FLOW_SERVICE_SORT:
    case FLOW_SERVICE_SHUFFLE:
    case FLOW_SERVICE_SET: return flow_blob_remotes(blob)[index].name;
    case FLOW_SERVICE_CALL: return flow_blob_functions(blob)[index].name;
    case FLOW_SERVICE_NODE: return flow_blob_customs(blob)[index].node;
    case FLOW_SERVICE_AFFECT: return flow_blob_effects(blob)[index].name;
    default: return 0;
    }
}

static void write_service(flow_dump *dump, uint32_t service, uint32_t index) {
#define SERVICE_NAME(code, ...) #code,
    static const char *const names[] = {FLOW_SERVICES(SERVICE_NAME)};
    write_lower(dump, names[service]);
    flow_string subject = subject_of(dump->blob, service, index);
    if (subject) write_string(dump, " ", subject);
    if (service == FLOW_SERVICE_LITERAL || service == FLOW_SERVICE_SHARE) PRINT(" %u", index);
    if (service == FLOW_SERVICE_TICKING) PRINT(" %s", phase_name(index));
    if (service == FLOW_SERVICE_QUERY || service == FLOW_SERVICE_SELECT ||
        service == FLOW_SERVICE_FOLD)
        write_query(dump, service, &flow_blob_queries(dump->blob)[index]);
}

void flow_dump_action(flow_dump *dump, uint32_t code, uint32_t flags, uint32_t index) {
#define OPERATION_NAME(code, ...) #code,
#define INSTRUCTION_NAME(code) #code,
    static const char *const names[] = {FLOW_OPERATIONS(OPERATION_NAME)
                                            FLOW_INSTRUCTIONS(INSTRUCTION_NAME)};
    if (code == FLOW_OP_SERVICE)
        write_service(dump, flags, index);
    else
        write_lower(dump, names[code]);
    if (flow_code_loads(code) || flow_code_stores(code) || flow_code_fetches(code))
        write_cell(dump, flow_code_fetches(code), index);
    if (code == FLOW_OP_EACH && flags & FLOW_FILTERS) PRINT(" filter");
    if (code == FLOW_OP_GOSUB) PRINT("%s routine %u", flags & FLOW_TAIL ? " tail" : "", index);
}

void flow_dump_begin_line(flow_dump *dump, uint32_t number, uint32_t depth) {
    dump->line = dump->text->size;
    PRINT("%6u  %*s", number, (int)(2 * depth), "");
}

void flow_dump_end_line(flow_dump *dump, uint32_t node) {
    const flow_blob_node *origin = flow_blob_node_at(dump->blob, node);
    if (origin && node != dump->node) {
        uint32_t width = dump->text->size - dump->line;
        PRINT("%*s; ", width < ORIGIN_COLUMN ? (int)(ORIGIN_COLUMN - width) : 1, "");
        write_text(dump, flow_blob_text(dump->blob, origin->id));
        dump->node = node;
    }
    PRINT("\n");
}

void flow_dump_fields(flow_dump *dump) {
    static const char *const roles[] = {"property", "variable", "state", "effect", "count of"};
    write_string(dump, "graph ", dump->blob->name);
    PRINT("\n");
    for (uint32_t i = 0; i < dump->blob->fields.count; i++) {
        const flow_blob_field *field = &flow_blob_fields(dump->blob)[i];
        PRINT("  %s", roles[field->role]);
        write_string(dump, " ", field->name);
        for (uint32_t word = 0; word < flow_type_words(field->type); word++) {
            PRINT("%s", word ? ", " : " = ");
            flow_dump_constant(dump, flow_machine_type_of(field->type), field->value[word]);
        }
        PRINT("\n");
    }
}

void flow_dump_entries(flow_dump *dump) {
    const flow_blob *blob = dump->blob;
    for (uint32_t i = 0; i < blob->handlers.count; i++) {
        const flow_blob_handler *handler = &flow_blob_handlers(blob)[i];
        if (handler->event == FLOW_NONE)
            write_string(dump, "  on change of ", flow_blob_remotes(blob)[handler->change].name);
        else
            write_string(dump, "  on ", flow_blob_events(blob)[handler->event].name);
        if (handler->hearing == FLOW_HEARS_ANY) PRINT(" at any entity");
        if (handler->hearing == FLOW_HEARS_NAMED) write_string(dump, " at ", handler->entity);
        PRINT(": routine %u\n", handler->routine);
    }
    for (uint32_t phase = 0; phase < FLOW_PHASE_COUNT; phase++)
        if (blob->ticks[phase].routine != FLOW_NONE)
            PRINT("  in the %s phase: routine %u\n", phase_name(phase), blob->ticks[phase].routine);
    for (uint32_t i = 0; i < blob->resumes.count; i++) {
        write_string(dump, "  later, ", flow_blob_resumes(blob)[i].name);
        PRINT(": routine %u\n", flow_blob_resumes(blob)[i].routine);
    }
}

void flow_dump_heading(flow_dump *dump, uint32_t routine) {
    PRINT("\nroutine %u", routine);
    write_string(dump, ", from ", flow_blob_routines(dump->blob)[routine].name);
    PRINT("\n");
}

static void write_registers(flow_dump *dump, const flow_blob_body *body, const char *before,
                            const uint32_t *registers, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t reg = registers[i], place = body->registers.first + reg;
        flow_machine_type kind = flow_blob_kinds(dump->blob)[place];
        PRINT("%s", i ? ", " : before);
        if (reg - body->arguments < body->constants)
            flow_dump_constant(dump, kind, flow_blob_registers(dump->blob)[place]);
        else
            PRINT("r%u", reg);
    }
}

static void write_instruction(flow_dump *dump, const flow_blob_body *body, uint32_t index) {
    const flow_instruction *at = &flow_blob_instructions(dump->blob)[body->code.first + index];
    bool loop = at->code == FLOW_OP_REPEAT || at->code == FLOW_OP_EACH;
    const uint32_t registers[3] = {at->a, at->b, at->c}, *in = registers,
                   *out = loop ? &at->b : &at->d;
    uint32_t in_count = flow_registers_read(at);
    uint32_t out_count = loop || (at->code < FLOW_OP_IF && !flow_code_stores(at->code));
    if (at->code == FLOW_OP_SERVICE) {
        in = flow_blob_operands(dump->blob) + at->a;
        out = in + at->b;
        in_count = at->b;
        out_count = at->c;
    }
    write_registers(dump, body, "", out, out_count);
    if (out_count) PRINT(" = ");
    flow_dump_action(dump, at->code, at->flags,
                     flow_code_loads(at->code)     ? at->a
                     : flow_code_fetches(at->code) ? at->b
                                                   : at->d);
    write_registers(dump, body, " (", in, in_count);
    if (in_count) PRINT(")");
    if (loop || at->code == FLOW_OP_IF || at->code == FLOW_OP_ELSE) PRINT(" -> %u", index + at->d);
    if (at->code == FLOW_OP_NEXT) PRINT(" -> %u", index - at->d);
}

void flow_dump_code(flow_dump *dump, uint32_t routine, flow_variant variant) {
    const flow_blob_body *body = &flow_blob_routines(dump->blob)[routine].bodies[variant];
    PRINT("  code:\n");
    dump->node = 0;
    for (uint32_t i = 0; i < body->code.count; i++) {
        flow_dump_begin_line(dump, i, 0);
        write_instruction(dump, body, i);
        flow_dump_end_line(dump, flow_blob_instructions(dump->blob)[body->code.first + i].node);
    }
}
