/* Encoding x86-64 instructions. It knows the formats and the opcodes that Flow uses, and nothing of
 * the IR.
 *
 *   legacy:  [prefix] [REX] [0F] opcode ModRM [SIB] [displacement] [immediate]
 *   VEX:     C5 xx or C4 xx xx   opcode ModRM [SIB] [displacement] [immediate] */
#ifndef FLOW_CODEGEN_X64_ENCODER_H
#define FLOW_CODEGEN_X64_ENCODER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    X64_RAX,
    X64_RCX,
    X64_RDX,
    X64_RBX,
    X64_RSP,
    X64_RBP,
    X64_RSI,
    X64_RDI,
    X64_R8,
    X64_R9,
    X64_R10,
    X64_R11,
    X64_R12,
    X64_R13,
    X64_R14,
    X64_R15,
    X64_NONE
};

/* Each is the low four bits of a Jcc, SETcc or CMOVcc, and XOR 1 gives its opposite. */
enum {
    X64_BELOW = 2,
    X64_AT_LEAST_UNSIGNED,
    X64_EQUAL,
    X64_UNEQUAL,
    X64_WITHIN,
    X64_ABOVE,
    X64_LESS = 12,
    X64_AT_LEAST,
    X64_AT_MOST,
    X64_GREATER
};

/* The caller has made room: no instruction is longer than this. */
enum { X64_LONGEST = 15 };

/* What ModRM names: a register of either file, memory, or a place in the code itself. */
typedef struct x64_operand {
    enum { X64_REGISTER, X64_MEMORY, X64_CODE } form;
    uint8_t base, index, scale;
    int32_t offset; /* for X64_CODE, from the start of the code */
} x64_operand;

static inline x64_operand x64_reg(unsigned number) {
    return (x64_operand){X64_REGISTER, (uint8_t)number, X64_NONE, 1, 0};
}
static inline x64_operand x64_memory(unsigned base, int32_t offset) {
    return (x64_operand){X64_MEMORY, (uint8_t)base, X64_NONE, 1, offset};
}

typedef struct x64_code {
    uint8_t *start, *at;
    uint32_t *noted; /* if set, it moves on past where each X64_CODE operand's displacement is */
} x64_code;

/* An opcode: its last byte, and what else is fixed about it. */
enum {
    X64_0F = 1 << 8,
    X64_0F38 = 2 << 8,
    X64_0F3A = 3 << 8,
    X64_66 = 1 << 10,
    X64_F3 = 2 << 10,
    X64_F2 = 3 << 10,
    X64_W = 1 << 12,    /* 64 bits */
    X64_L = 1 << 13,    /* 256 bits */
    X64_BYTE = 1 << 14, /* it names a byte register */
    X64_IMM8 = 1 << 16,
    X64_IMM16 = 2 << 16,
    X64_IMM32 = 4 << 16
};

/* X(name, opcode). With _RM the register is written, and with _MR the operand. An _IMM takes its
 * operation's number, X64_DIGIT_..., in place of a register. */
/* clang-format off */
enum {
    X64_ADD_RM = 0x03, X64_OR_RM = 0x0B, X64_AND_RM = 0x23, X64_SUB_RM = 0x2B, X64_XOR_RM = 0x33,
    X64_CMP_RM = 0x3B, X64_TEST_MR = 0x85, X64_MOV_RM = 0x8B, X64_MOV_MR = 0x89,
    X64_MOV8_MR = 0x88 | X64_BYTE, X64_LEA = 0x8D, X64_MOVZX8 = 0xB6 | X64_0F | X64_BYTE,
    X64_MOVZX16 = 0xB7 | X64_0F, X64_IMUL_RM = 0xAF | X64_0F, X64_IMUL_IMM = 0x69 | X64_IMM32,
    X64_ALU_IMM8 = 0x83 | X64_IMM8, X64_ALU_IMM = 0x81 | X64_IMM32, X64_TEST_IMM = 0xF7 | X64_IMM32,
    X64_SHIFT_IMM = 0xC1 | X64_IMM8, X64_MOV_IMM = 0xC7 | X64_IMM32, X64_MOV8_IMM = 0xC6 | X64_IMM8,
    X64_CMOV = 0x40 | X64_0F, X64_SET = 0x90 | X64_0F | X64_BYTE, X64_TZCNT = 0xBC | X64_0F | X64_F3,
    X64_PREFETCH = 0x18 | X64_0F, X64_INDIRECT = 0xFF,

    /* These are VEX. The arithmetic takes X64_F2 for one number, or X64_66 | X64_L for four. */
    X64_VSQRT = 0x51 | X64_0F, X64_VADD = 0x58 | X64_0F, X64_VMUL = 0x59 | X64_0F,
    X64_VSUB = 0x5C | X64_0F, X64_VMIN = 0x5D | X64_0F, X64_VDIV = 0x5E | X64_0F,
    X64_VMAX = 0x5F | X64_0F, X64_VCMP = 0xC2 | X64_0F | X64_IMM8, X64_VLOAD = 0x10 | X64_0F,
    X64_VSTORE = 0x11 | X64_0F,
    X64_VMOVAPD = 0x28 | X64_0F | X64_66, X64_VANDPD = 0x54 | X64_0F | X64_66,
    X64_VANDNPD = 0x55 | X64_0F | X64_66, X64_VORPD = 0x56 | X64_0F | X64_66,
    X64_VXORPD = 0x57 | X64_0F | X64_66, X64_VUCOMISD = 0x2E | X64_0F | X64_66,
    X64_VROUNDPD = 0x09 | X64_0F3A | X64_66 | X64_IMM8, X64_VBLENDVPD = 0x4B | X64_0F3A | X64_66 | X64_IMM8,
    X64_VCVTSI2SD = 0x2A | X64_0F | X64_F2, X64_VCVTTSD2SI = 0x2C | X64_0F | X64_F2,
    X64_VCVTDQ2PD = 0xE6 | X64_0F | X64_F3, X64_VMOVD_IN = 0x6E | X64_0F | X64_66,
    X64_VMOVD_OUT = 0x7E | X64_0F | X64_66, X64_VMOVMSKPD = 0x50 | X64_0F | X64_66,
    X64_VTESTPD = 0x0F | X64_0F38 | X64_66, X64_VPBROADCASTQ = 0x59 | X64_0F38 | X64_66,
    X64_VPMOVZXBQ = 0x32 | X64_0F38 | X64_66, X64_VPMOVZXDQ = 0x35 | X64_0F38 | X64_66,
    X64_VPADDD = 0xFE | X64_0F | X64_66, X64_VPSUBD = 0xFA | X64_0F | X64_66,
    X64_VPADDQ = 0xD4 | X64_0F | X64_66, X64_VPSUBQ = 0xFB | X64_0F | X64_66,
    X64_VPMULLD = 0x40 | X64_0F38 | X64_66, X64_VPMINSD = 0x39 | X64_0F38 | X64_66,
    X64_VPMAXSD = 0x3D | X64_0F38 | X64_66, X64_VPCMPEQQ = 0x29 | X64_0F38 | X64_66,
    X64_VPCMPEQD = 0x76 | X64_0F | X64_66, X64_VPCMPGTD = 0x66 | X64_0F | X64_66,
    X64_VPCMPGTQ = 0x37 | X64_0F38 | X64_66, X64_VPSHUFD = 0x70 | X64_0F | X64_66 | X64_IMM8,
    X64_VPSHIFTD = 0x72 | X64_0F | X64_66 | X64_IMM8, X64_VPSHIFTQ = 0x73 | X64_0F | X64_66 | X64_IMM8,
    X64_VPERMQ = 0x00 | X64_0F3A | X64_66 | X64_W | X64_IMM8,
    X64_VUNPCKLPD = 0x14 | X64_0F | X64_66, X64_VUNPCKHPD = 0x15 | X64_0F | X64_66,
    X64_VMOVHPD = 0x16 | X64_0F | X64_66,
    X64_VMOVHPD_OUT = 0x17 | X64_0F | X64_66, X64_VINSERTF128 = 0x18 | X64_0F3A | X64_66 | X64_IMM8,
    X64_VEXTRACTF128 = 0x19 | X64_0F3A | X64_66 | X64_IMM8,
    X64_VBLENDPD = 0x0D | X64_0F3A | X64_66 | X64_IMM8, X64_ANDN = 0xF2 | X64_0F38
};

enum {
    X64_DIGIT_ADD = 0, X64_DIGIT_OR = 1, X64_DIGIT_AND = 4, X64_DIGIT_SUB = 5, X64_DIGIT_XOR = 6,
    X64_DIGIT_CMP = 7, X64_DIGIT_SHL = 4, X64_DIGIT_SHR = 5, X64_DIGIT_SAR = 7, X64_DIGIT_CALL = 2,
    X64_DIGIT_PREFETCH = 1, X64_DIGIT_VSHR = 2, X64_DIGIT_VSAR = 4, X64_DIGIT_VSHL = 6
};
/* clang-format on */

/* `immediate` is ignored unless the opcode has one. */
void flow_x64_legacy(x64_code *code, uint32_t opcode, unsigned reg, x64_operand rm,
                     int32_t immediate);
/* `source` is the extra register, or 0 where there is none. */
void flow_x64_vex(x64_code *code, uint32_t opcode, unsigned reg, unsigned source, x64_operand rm,
                  int32_t immediate);
/* In the shortest form that leaves the flags alone. */
void flow_x64_move_immediate(x64_code *code, unsigned reg, uint64_t value);
void flow_x64_push(x64_code *code, unsigned reg);
void flow_x64_pop(x64_code *code, unsigned reg);
void flow_x64_return(x64_code *code);
void flow_x64_zero_upper(x64_code *code);

enum { X64_ALWAYS = 16 };
/* A jump on a condition or X64_ALWAYS, whose target flow_x64_aim() gives it later. */
void flow_x64_jump(x64_code *code, unsigned condition, bool is_short);
/* `end` is where the jump ends. */
void flow_x64_aim(uint8_t *end, const uint8_t *target, bool is_short);

#endif
