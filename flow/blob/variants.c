#include "blob/variants.h"

#include "blob/verify.h"

static uint64_t at_most(uint64_t count, uint64_t most) { return count < most ? count : most; }

uint64_t flow_block_size(const flow_blob *header, size_t blob_size) {
    uint64_t most = blob_size / sizeof(flow_instruction);
    uint64_t stored = at_most(header->instructions.count, most);
    uint64_t traced = header->edits.count ? stored + at_most(header->edits.count, most) : 0;
    return blob_size + (1 + stored + traced) * sizeof(flow_instruction);
}

/* The number of the first instruction that lies wholly behind the blob. */
static uint32_t first_behind(const flow_blob *blob) {
    return (uint32_t)((blob->envelope.size - blob->instructions.first) / sizeof(flow_instruction)) +
           1;
}

/* ---- Plain ----------------------------------------------------------------------------------- */

/* How many instructions go if the one at `at` is left out; 0 if it must stay. */
static uint32_t extent_of(const flow_instruction *at) {
    if (at->code < FLOW_OP_IF) return 1;
    if (at->code == FLOW_OP_ELSE) return at->d;
    if (at->code == FLOW_OP_IF)
        return at->flags & FLOW_HAS_ELSE ? at->d - 1 + at[at->d - 1].d : at->d;
    return at->code == FLOW_OP_SERVICE && at->flags != FLOW_SERVICE_SELECT &&
           at->flags != FLOW_SERVICE_FOLD && at->flags != FLOW_SERVICE_DROP;
}

uint32_t flow_copy_without(flow_instruction *to, const flow_instruction *from, const uint8_t *marks,
                           uint32_t count, uint8_t mark) {
    /* The jumps that have been copied, and where each leads in the original. The compiler may nest
     * further than a blob can, for the verifier to refuse. */
    struct {
        flow_instruction *jump;
        const flow_instruction *target;
    } open[2 * FLOW_MAX_NESTING], *top = open;
    const flow_instruction *at = from, *end = from + count;
    flow_instruction *out = to;
    top->target = end;
    /* NOLINTBEGIN(clang-analyzer-core.*): in a sound body, whatever is closed has been opened */
    for (;;) {
        for (; at == top->target; top--) {
            if (top == open) return (uint32_t)(out - to);
            top->jump->d = (uint32_t)(out - top->jump);
        }
        uint32_t skipped = *marks & mark ? extent_of(at) : 0;
        if (at->code == FLOW_OP_ELSE) {
            top->jump->d = (uint32_t)(out - top->jump) + !skipped;
            if (skipped) top->jump->flags = 0;
            top--;
        }
        if (skipped) {
            at += skipped, marks += skipped;
            continue;
        }
        *out = *at;
        if (at->code < FLOW_OP_IF) {
            if (*marks & FLOW_STEADY_PLAIN && mark == FLOW_NOT_PLAIN) out->flags = FLOW_STEADY;
        } else if (at->code < FLOW_OP_NEXT) {
            (++top)->jump = out;
            top->target = at + at->d;
        } else if (at->code == FLOW_OP_NEXT) {
            out->d = (uint32_t)(out - top->jump);
        }
        out++, at++, marks++;
        /* Most instructions are only copied. */
        for (; at != top->target && !*marks && at->code < FLOW_OP_IF; marks++) *out++ = *at++;
    }
    /* NOLINTEND(clang-analyzer-core.*) */
}

static bool has_marks(const flow_blob *blob, flow_span code) {
    for (uint32_t i = 0; blob->marks.count && i < code.count; i++)
        if (flow_blob_marks(blob)[code.first + i]) return true;
    return false;
}

/* Returns whether it was another. */
static bool set_body(flow_blob_routine *routine, flow_variant variant, flow_span code) {
    flow_blob_body body = routine->bodies[FLOW_WATCHED];
    body.code = code;
    bool changed = !flow_same_body(&body, &routine->bodies[variant]);
    routine->bodies[variant] = body;
    return changed;
}

/* A blob that has been opened before has these bodies already, and keeps its checksum. */
void flow_make_plain(flow_blob *blob) {
    flow_instruction *all = (flow_instruction *)flow_blob_instructions(blob);
    flow_blob_routine *routine = (flow_blob_routine *)flow_blob_routines(blob);
    uint32_t next_plain = first_behind(blob), next_traced = next_plain + blob->instructions.count;
    bool changed = false;
    for (uint32_t left = blob->routines.count; left; left--, routine++) {
        const flow_span watched = routine->bodies[FLOW_WATCHED].code;
        flow_span plain = watched, traced = watched;
        if (has_marks(blob, watched)) {
            plain.first = next_plain;
            plain.count = flow_copy_without(all + plain.first, all + watched.first,
                                            flow_blob_marks(blob) + watched.first, watched.count,
                                            FLOW_NOT_PLAIN);
            next_plain += plain.count;
        }
        if (routine->edit_count) {
            traced.count = (uint32_t)at_most(routine->bodies[FLOW_TRACED].code.count,
                                             (uint64_t)watched.count + routine->edit_count);
            traced.first = next_traced;
            next_traced += traced.count;
        }
        changed |= set_body(routine, FLOW_PLAIN, plain);
        changed |= set_body(routine, FLOW_TRACED, traced);
    }
    if (changed) flow_blob_seal(blob);
}

/* ---- Traced ---------------------------------------------------------------------------------- */

static bool apply_edits(flow_instruction *to, const flow_instruction *from, uint32_t count,
                        const flow_trace_edit *edit, const flow_trace_edit *end) {
    uint32_t done = 0;
    for (; edit < end; edit++) {
        if (edit->place < done || edit->place >= count) return false;
        while (done < edit->place) *to++ = from[done++];
        *to++ = edit->instruction;
        done += edit->instruction.replaces != 0;
    }
    while (done < count) *to++ = from[done++];
    return true;
}

bool flow_make_traced(flow_blob *blob, flow_span *made) {
    flow_instruction *all = (flow_instruction *)flow_blob_instructions(blob);
    const flow_blob_routine *routine = flow_blob_routines(blob);
    const flow_trace_edit *edit = flow_blob_edits(blob);
    *made = (flow_span){first_behind(blob) + blob->instructions.count, 0};
    for (uint32_t left = blob->routines.count; left; left--, edit += routine++->edit_count) {
        if (!routine->edit_count) continue;
        flow_span watched = routine->bodies[FLOW_WATCHED].code,
                  traced = routine->bodies[FLOW_TRACED].code;
        uint32_t length = watched.count;
        for (uint32_t i = 0; i < routine->edit_count; i++) length += !edit[i].instruction.replaces;
        if (length != traced.count || !apply_edits(all + traced.first, all + watched.first,
                                                   watched.count, edit, edit + routine->edit_count))
            return false;
        made->count += traced.count;
    }
    return true;
}
