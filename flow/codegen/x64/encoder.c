#include "codegen/x64/encoder.h"

#include <string.h>

static void put(x64_code *code, unsigned byte) { *code->at++ = (uint8_t)byte; }

/* Flow runs on little-endian machines only. */
static void put_bytes(x64_code *code, uint64_t value, size_t size) {
    memcpy(code->at, &value, sizeof value);
    code->at += size;
}

static size_t immediate_size(uint32_t opcode) { return opcode >> 16; }

/* R, X and B, as REX has them. */
static unsigned extensions(unsigned reg, x64_operand rm) {
    return (reg >> 3) << 2 | (rm.index >> 3 & 1) << 1 | (rm.form == X64_CODE ? 0 : rm.base >> 3);
}

static void put_operands(x64_code *code, uint32_t opcode, unsigned reg, x64_operand rm,
                         int32_t immediate) {
    put(code, opcode & 255);
    reg = (reg & 7) << 3;
    if (rm.form == X64_REGISTER) {
        put(code, 0xC0 | reg | (rm.base & 7));
    } else if (rm.form == X64_CODE) {
        put(code, reg | 5);
        if (code->noted) *code->noted++ = (uint32_t)(code->at - code->start);
        put_bytes(code,
                  (uint64_t)(code->start + rm.offset - (code->at + 4 + immediate_size(opcode))), 4);
    } else {
        /* Without a displacement, RBP and R13 would mean another form; RSP and R12 need a SIB. */
        unsigned mode = !rm.offset && (rm.base & 7) != X64_RBP ? 0
                        : rm.offset == (int8_t)rm.offset       ? 1
                                                               : 2;
        bool sib = rm.index != X64_NONE || (rm.base & 7) == X64_RSP;
        unsigned scale = rm.scale == 8 ? 3 : rm.scale / 2,
                 index = rm.index == X64_NONE ? 4 : rm.index & 7;
        put(code, mode << 6 | reg | (sib ? 4 : rm.base & 7));
        if (sib) put(code, scale << 6 | index << 3 | (rm.base & 7));
        put_bytes(code, (uint32_t)rm.offset, mode == 2 ? 4 : mode);
    }
    put_bytes(code, (uint32_t)immediate, immediate_size(opcode));
}

void flow_x64_legacy(x64_code *code, uint32_t opcode, unsigned reg, x64_operand rm,
                     int32_t immediate) {
    static const uint8_t prefixes[] = {0, 0x66, 0xF3, 0xF2};
    if (opcode >> 10 & 3) put(code, prefixes[opcode >> 10 & 3]);
    unsigned rex = extensions(reg, rm) | (opcode & X64_W ? 8 : 0);
    /* With no REX, byte registers 4 to 7 are AH to BH. */
    bool high = opcode & X64_BYTE && (reg >= 4 || (rm.form == X64_REGISTER && rm.base >= 4));
    if (rex || high) put(code, 0x40 | rex);
    if (opcode & X64_0F) put(code, 0x0F);
    put_operands(code, opcode, reg, rm, immediate);
}

void flow_x64_vex(x64_code *code, uint32_t opcode, unsigned reg, unsigned source, x64_operand rm,
                  int32_t immediate) {
    unsigned rxb = extensions(reg, rm), map = opcode >> 8 & 3;
    unsigned tail = (~source & 15) << 3 | (opcode & X64_L ? 4 : 0) | (opcode >> 10 & 3);
    if (map == 1 && !(rxb & 3) && !(opcode & X64_W)) {
        put(code, 0xC5);
        put(code, (~rxb & 4) << 5 | tail);
    } else {
        put(code, 0xC4);
        put(code, (~rxb & 7) << 5 | map);
        put(code, (opcode & X64_W ? 0x80 : 0) | tail);
    }
    put_operands(code, opcode, reg, rm, immediate);
}

void flow_x64_move_immediate(x64_code *code, unsigned reg, uint64_t value) {
    bool wide = value >> 32;
    if (wide && (int64_t)value == (int32_t)value) {
        flow_x64_legacy(code, X64_MOV_IMM | X64_W, 0, x64_reg(reg), (int32_t)value);
        return;
    }
    if (wide || reg >= 8) put(code, 0x40 | (wide ? 8 : 0) | reg >> 3);
    put(code, 0xB8 | (reg & 7));
    put_bytes(code, value, wide ? 8 : 4);
}

void flow_x64_push(x64_code *code, unsigned reg) {
    if (reg >= 8) put(code, 0x41);
    put(code, 0x50 | (reg & 7));
}

void flow_x64_pop(x64_code *code, unsigned reg) {
    if (reg >= 8) put(code, 0x41);
    put(code, 0x58 | (reg & 7));
}

void flow_x64_return(x64_code *code) { put(code, 0xC3); }

void flow_x64_zero_upper(x64_code *code) { put_bytes(code, 0x77F8C5, 3); }

void flow_x64_jump(x64_code *code, unsigned condition, bool is_short) {
    if (condition != X64_ALWAYS && !is_short) put(code, 0x0F);
    if (condition == X64_ALWAYS)
        put(code, is_short ? 0xEB : 0xE9);
    else
        put(code, (is_short ? 0x70 : 0x80) | condition);
    put_bytes(code, 0, is_short ? 1 : 4);
}

void flow_x64_aim(uint8_t *end, const uint8_t *target, bool is_short) {
    int32_t distance = (int32_t)(target - end);
    size_t size = is_short ? 1 : 4;
    memcpy(end - size, &distance, size);
}
