/* The two back ends against a plain evaluator, and the x86-64 encoder against objdump. */
#define _POSIX_C_SOURCE 200809L
#include "lir_programs.h"

#include "base/cpu.h"
#include "base/executable.h"
#include "codegen/c/from_lir.h"
#include "codegen/x64/encoder.h"
#include "codegen/x64/x64.h"
#include "lir/build.h"
#include "lir/validate.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#ifndef _WIN32
#include <dlfcn.h>
#endif

#define SCRATCH TEST_BUILD "/tests/back_ends"

#if defined(__x86_64__)
#define WINDOWS_ABI __attribute__((ms_abi))
#define SYSTEM_V_ABI __attribute__((sysv_abi))
#else
#define WINDOWS_ABI
#define SYSTEM_V_ABI
#endif

typedef SYSTEM_V_ABI uint64_t (*program)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);
typedef WINDOWS_ABI uint64_t (*windows_program)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

static WINDOWS_ABI uint64_t windows_helper(uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                                           uint64_t e) {
    return lir_program_helper(a, b, c, d, e);
}

static SYSTEM_V_ABI uint64_t system_v_helper(uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                                             uint64_t e) {
    return lir_program_helper(a, b, c, d, e);
}

/* Kept apart, so that the compiler counts on what the convention says is preserved. */
static __attribute__((noinline)) uint64_t call_as_windows(void *code, const uint64_t *a) {
    windows_program run;
    memcpy(&run, &code, sizeof run);
    return run(a[0], a[1], a[2], a[3], a[4]);
}

/* The Ints arrive with rubbish in their upper halves. */
static void expect_same(const flow_lir *f, uint32_t seed, void *code, flow_convention convention) {
    uint64_t wanted[LIR_MEMORY_WORDS], got[LIR_MEMORY_WORDS];
    lir_program_fill(wanted, seed);
    lir_program_fill(got, seed);
    uint64_t a[] = {(uintptr_t)wanted, 0xDEAD00000000 + seed, ~(uint64_t)seed,
                    (uintptr_t)f->imports.items, 0xBEEF80000007};
    uint64_t result = lir_program_evaluate(f, a);
    program run;
    memcpy(&run, &code, sizeof run);
    a[0] = (uintptr_t)got;
    if (result != (convention == FLOW_WINDOWS ? call_as_windows(code, a)
                                              : run(a[0], a[1], a[2], a[3], a[4])) ||
        memcmp(wanted, got, sizeof got) != 0)
        fail_msg("seed %u differs", seed);
}

static void machine_code_does_what_random_functions_say(void **state) {
    (void)state;
    if (!flow_cpu_has_avx2()) skip();
    flow_lir f = {0};
    flow_machine_code code = {0};
    for (uint32_t seed = 0, too_large = 0; seed < 3000; seed++) {
        flow_convention convention = seed % 2;
        lir_program_make(&f, seed,
                         convention == FLOW_WINDOWS ? (uintptr_t)windows_helper
                                                    : (uintptr_t)system_v_helper);
        assert_null(flow_lir_fault(&f));
        if (seed % 3) flow_lir_prune(&f);
        uint32_t entry = code.count = 0;
        flow_status status = flow_x64_compile(&f, convention, &code, &entry);
        if (status == FLOW_ERROR_LIMIT && ++too_large < 10) continue;
        assert_int_equal(status, FLOW_OK);
        char *pages = flow_executable_new(code.items, code.count);
        assert_non_null(pages);
        expect_same(&f, seed, pages + entry, convention);
        flow_executable_free(pages, code.count);
    }
    flow_array_free(&f.allocator, &code);
    flow_lir_free(&f);
}

#ifndef _WIN32
static void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

static void generated_c_does_what_random_functions_say(void **state) {
    (void)state;
    enum { COUNT = 24 };
    if (!flow_cpu_has_avx2()) skip();
    flow_lir f = {0};
    flow_buffer text = {0};
    flow_buffer_print(&text, "#include \"codegen/c/linked_prelude.h\"\n");
    for (uint32_t seed = 0; seed < COUNT; seed++) {
        char name[16];
        snprintf(name, sizeof name, "f%u", seed);
        lir_program_make(&f, seed, 0);
        flow_write_lir_function(&f, name, &text);
        flow_buffer_print(&text, "void *const p%u = (void *)%s;\n", seed, name);
    }
    write_file(SCRATCH ".c", text.bytes, text.size);
    assert_int_equal(system("cc -Iflow -O1 -mavx2 -ffp-contract=off -shared -fPIC " SCRATCH
                            ".c -lm -o " SCRATCH ".so"),
                     0);
    void *library = dlopen(SCRATCH ".so", RTLD_NOW);
    assert_non_null(library);
    for (uint32_t seed = 0; seed < COUNT; seed++) {
        char name[16];
        snprintf(name, sizeof name, "p%u", seed);
        lir_program_make(&f, seed, (uintptr_t)lir_program_helper);
        expect_same(&f, seed, *(void **)dlsym(library, name), FLOW_SYSTEM_V);
    }
    dlclose(library);
    flow_buffer_free(&text);
    flow_lir_free(&f);
}
#endif

static void a_frame_of_a_page_is_refused(void **state) {
    (void)state;
    flow_lir f = {0};
    flow_machine_code code = {0};
    uint32_t entry = 0;
    flow_lir_begin(&f, 0, 0);
    lir_return(&f, flow_lir_frame(&f, 4096));
    assert_int_equal(flow_x64_compile(&f, FLOW_SYSTEM_V, &code, &entry), FLOW_ERROR_LIMIT);
    assert_int_equal(code.count, 0);
    flow_array_free(&f.allocator, &code);
    flow_lir_free(&f);
}

static void the_validator_names_what_is_wrong(void **state) {
    (void)state;
    flow_lir f = {0};
    flow_lir_begin(&f, 0, 0);
    lir_return(&f, flow_lir_variable(&f, FLOW_LIR_INT));
    assert_string_equal(flow_lir_fault(&f), "a register is read before it is written");
    flow_lir_begin(&f, 0, 0);
    lir_do(&f, ADD, lir_int(&f, 1), lir_word(&f, 1));
    assert_string_equal(flow_lir_fault(&f), "an operation mixes types");
    flow_lir_begin(&f, 0, 0);
    lir_jump(&f, flow_lir_label(&f));
    assert_string_equal(flow_lir_fault(&f), "a label is not placed");
    flow_lir_free(&f);
}

/* ---- The encoder ---------------------------------------------------------------------------- */

#ifndef _WIN32
#define R(number)                                                                                  \
    { X64_REGISTER, number, X64_NONE, 1, 0 }
#define M(base, offset)                                                                            \
    { X64_MEMORY, base, X64_NONE, 1, offset }
#define X(base, index, scale, offset)                                                              \
    { X64_MEMORY, base, index, scale, offset }
enum { LEGACY = 99, FOUR = X64_66 | X64_L };

static const struct encoding {
    uint32_t opcode;
    unsigned reg, source;
    x64_operand rm;
    int32_t immediate;
    const char *text;
} encodings[] = {
    /* clang-format off */
    {X64_MOV_RM | X64_W, 0, LEGACY, M(4, 0), 0, "mov rax,QWORD PTR [rsp]"},
    {X64_MOV_RM, 9, LEGACY, M(13, 0), 0, "mov r9d,DWORD PTR [r13+0x0]"},
    {X64_MOV_MR | X64_W, 15, LEGACY, X(12, 12, 8, -128), 0, "mov QWORD PTR [r12+r12*8-0x80],r15"},
    {X64_MOV_MR | X64_66, 1, LEGACY, X(5, 6, 2, 128), 0, "mov WORD PTR [rbp+rsi*2+0x80],cx"},
    {X64_MOV8_MR, 6, LEGACY, M(3, 1), 0, "mov BYTE PTR [rbx+0x1],sil"},
    {X64_MOV8_IMM, 0, LEGACY, X(0, 9, 1, 0), 1, "mov BYTE PTR [rax+r9*1],0x1"},
    {X64_MOV_IMM | X64_W, 0, LEGACY, M(7, 8), -1, "mov QWORD PTR [rdi+0x8],0xffffffffffffffff"},
    {X64_MOVZX8, 0, LEGACY, R(7), 0, "movzx eax,dil"},
    {X64_MOVZX16, 8, LEGACY, X(1, 2, 4, 6), 0, "movzx r8d,WORD PTR [rcx+rdx*4+0x6]"},
    {X64_LEA | X64_W, 2, LEGACY, M(12, 1000), 0, "lea rdx,[r12+0x3e8]"},
    {X64_ADD_RM, 1, LEGACY, R(10), 0, "add ecx,r10d"},
    {X64_SUB_RM | X64_W, 10, LEGACY, R(1), 0, "sub r10,rcx"},
    {X64_AND_RM, 1, LEGACY, R(2), 0, "and ecx,edx"},
    {X64_OR_RM, 1, LEGACY, R(2), 0, "or ecx,edx"},
    {X64_XOR_RM, 1, LEGACY, R(2), 0, "xor ecx,edx"},
    {X64_CMP_RM, 1, LEGACY, R(2), 0, "cmp ecx,edx"},
    {X64_TEST_MR, 1, LEGACY, R(2), 0, "test edx,ecx"},
    {X64_TEST_IMM, 0, LEGACY, R(2), 5, "test edx,0x5"},
    {X64_IMUL_RM, 1, LEGACY, R(2), 0, "imul ecx,edx"},
    {X64_IMUL_IMM | X64_W, 1, LEGACY, R(2), 72, "imul rcx,rdx,0x48"},
    {X64_ALU_IMM8, X64_DIGIT_CMP, LEGACY, R(11), 3, "cmp r11d,0x3"},
    {X64_ALU_IMM | X64_W, X64_DIGIT_SUB, LEGACY, R(4), 256, "sub rsp,0x100"},
    {X64_SHIFT_IMM, X64_DIGIT_SAR, LEGACY, R(3), 31, "sar ebx,0x1f"},
    {X64_CMOV + X64_ABOVE, 3, LEGACY, R(14), 0, "cmova ebx,r14d"},
    {X64_SET + X64_AT_MOST, 0, LEGACY, R(5), 0, "setle bpl"},
    {X64_TZCNT | X64_W, 8, LEGACY, R(9), 0, "tzcnt r8,r9"},
    {X64_PREFETCH, X64_DIGIT_PREFETCH, LEGACY, M(8, 0), 0, "prefetcht0 BYTE PTR [r8]"},
    {X64_INDIRECT, X64_DIGIT_CALL, LEGACY, R(11), 0, "call r11"},
    {X64_ANDN | X64_W, 1, 9, R(2), 0, "andn rcx,r9,rdx"},
    {X64_VADD | X64_F2, 0, 1, R(2), 0, "vaddsd xmm0,xmm1,xmm2"},
    {X64_VSUB | FOUR, 8, 15, R(9), 0, "vsubpd ymm8,ymm15,ymm9"},
    {X64_VMUL | X64_F2, 9, 1, X(0, 8, 8, 0), 0, "vmulsd xmm9,xmm1,QWORD PTR [rax+r8*8]"},
    {X64_VDIV | FOUR, 0, 1, R(2), 0, "vdivpd ymm0,ymm1,ymm2"},
    {X64_VMIN | X64_F2, 0, 1, R(2), 0, "vminsd xmm0,xmm1,xmm2"},
    {X64_VMAX | FOUR, 0, 1, R(2), 0, "vmaxpd ymm0,ymm1,ymm2"},
    {X64_VSQRT | FOUR, 0, 0, R(2), 0, "vsqrtpd ymm0,ymm2"},
    {X64_VCMP | X64_F2, 5, 1, R(2), 6, "vcmpnlesd xmm5,xmm1,xmm2"},
    {X64_VLOAD | X64_F2, 3, 0, M(4, 8), 0, "vmovsd xmm3,QWORD PTR [rsp+0x8]"},
    {X64_VSTORE | FOUR, 3, 0, M(11, 0), 0, "vmovupd YMMWORD PTR [r11],ymm3"},
    {X64_VMOVAPD, 3, 0, R(12), 0, "vmovapd xmm3,xmm12"},
    {X64_VANDPD, 0, 1, R(2), 0, "vandpd xmm0,xmm1,xmm2"},
    {X64_VANDNPD, 0, 1, R(2), 0, "vandnpd xmm0,xmm1,xmm2"},
    {X64_VORPD, 0, 1, R(2), 0, "vorpd xmm0,xmm1,xmm2"},
    {X64_VXORPD, 0, 1, R(2), 0, "vxorpd xmm0,xmm1,xmm2"},
    {X64_VUCOMISD, 0, 0, R(2), 0, "vucomisd xmm0,xmm2"},
    {X64_VROUNDPD, 0, 0, R(2), 9, "vroundpd xmm0,xmm2,0x9"},
    {X64_VBLENDVPD | X64_L, 0, 1, R(2), 0xD0, "vblendvpd ymm0,ymm1,ymm2,ymm13"},
    {X64_VUNPCKLPD, 4, 9, R(2), 0, "vunpcklpd xmm4,xmm9,xmm2"},
    {X64_VINSERTF128 | X64_L, 4, 4, R(5), 1, "vinsertf128 ymm4,ymm4,xmm5,0x1"},
    {X64_VBLENDPD | X64_L, 0, 1, R(2), 4, "vblendpd ymm0,ymm1,ymm2,0x4"},
    {X64_VCVTSI2SD | X64_W, 0, 0, R(9), 0, "vcvtsi2sd xmm0,xmm0,r9"},
    {X64_VCVTTSD2SI, 9, 0, R(1), 0, "vcvttsd2si r9d,xmm1"},
    {X64_VCVTDQ2PD | X64_L, 0, 0, R(5), 0, "vcvtdq2pd ymm0,xmm5"},
    {X64_VMOVD_IN | X64_W, 5, 0, R(0), 0, "vmovq xmm5,rax"},
    {X64_VMOVD_OUT, 5, 0, R(0), 0, "vmovd eax,xmm5"},
    {X64_VMOVMSKPD | X64_L, 0, 0, R(5), 0, "vmovmskpd eax,ymm5"},
    {X64_VTESTPD | X64_L, 1, 0, R(1), 0, "vtestpd ymm1,ymm1"},
    {X64_VPBROADCASTQ | X64_L, 1, 0, R(2), 0, "vpbroadcastq ymm1,xmm2"},
    {X64_VPMOVZXBQ | X64_L, 1, 0, M(0, 0), 0, "vpmovzxbq ymm1,DWORD PTR [rax]"},
    {X64_VPMOVZXDQ | X64_L, 1, 0, M(0, 0), 0, "vpmovzxdq ymm1,XMMWORD PTR [rax]"},
    {X64_VPADDD | X64_L, 0, 1, R(2), 0, "vpaddd ymm0,ymm1,ymm2"},
    {X64_VPSUBD | X64_L, 0, 1, R(2), 0, "vpsubd ymm0,ymm1,ymm2"},
    {X64_VPADDQ | X64_L, 0, 1, R(2), 0, "vpaddq ymm0,ymm1,ymm2"},
    {X64_VPSUBQ | X64_L, 0, 1, R(2), 0, "vpsubq ymm0,ymm1,ymm2"},
    {X64_VPMULLD | X64_L, 0, 1, R(2), 0, "vpmulld ymm0,ymm1,ymm2"},
    {X64_VPMINSD | X64_L, 0, 1, R(2), 0, "vpminsd ymm0,ymm1,ymm2"},
    {X64_VPMAXSD | X64_L, 0, 1, R(2), 0, "vpmaxsd ymm0,ymm1,ymm2"},
    {X64_VPCMPEQD | X64_L, 0, 1, R(2), 0, "vpcmpeqd ymm0,ymm1,ymm2"},
    {X64_VPCMPEQQ | X64_L, 0, 1, R(2), 0, "vpcmpeqq ymm0,ymm1,ymm2"},
    {X64_VPCMPGTD | X64_L, 0, 1, R(2), 0, "vpcmpgtd ymm0,ymm1,ymm2"},
    {X64_VPCMPGTQ | X64_L, 0, 1, R(2), 0, "vpcmpgtq ymm0,ymm1,ymm2"},
    {X64_VPSHUFD | X64_L, 0, 0, R(2), 0xA0, "vpshufd ymm0,ymm2,0xa0"},
    {X64_VPSHIFTD | X64_L, X64_DIGIT_VSHR, 9, R(2), 17, "vpsrld ymm9,ymm2,0x11"},
    {X64_VPSHIFTQ | X64_L, X64_DIGIT_VSHL, 9, R(2), 32, "vpsllq ymm9,ymm2,0x20"},
    {X64_VMOVHPD, 5, 5, M(9, 8), 0, "vmovhpd xmm5,xmm5,QWORD PTR [r9+0x8]"},
    {X64_VMOVHPD_OUT, 9, 0, M(3, 8), 0, "vmovhpd QWORD PTR [rbx+0x8],xmm9"},
    {X64_VEXTRACTF128 | X64_L, 9, 0, R(5), 1, "vextractf128 xmm5,ymm9,0x1"},
    {X64_VPERMQ | X64_L, 5, 0, R(2), 8, "vpermq ymm5,ymm2,0x8"},
    /* clang-format on */
};

static void objdump_reads_what_the_encoder_writes(void **state) {
    (void)state;
#if !defined(__x86_64__)
    skip();
#endif
    uint8_t bytes[2048];
    x64_code code = {bytes, bytes, NULL};
    flow_buffer wanted = {0};
    flow_x64_jump(&code, X64_LESS, false);
    flow_x64_aim(code.at, bytes + 0x300, false);
    flow_x64_jump(&code, X64_ALWAYS, true);
    flow_x64_aim(code.at, bytes, true);
    flow_x64_vex(&code, X64_VCMP | X64_F2, 1, 2, (x64_operand){X64_CODE, 0, X64_NONE, 1, 0x40}, 1);
    flow_x64_move_immediate(&code, X64_R10, 0x80000000);
    flow_x64_move_immediate(&code, X64_RAX, 0x123456789);
    flow_x64_push(&code, X64_R12);
    flow_x64_pop(&code, X64_RBX);
    flow_x64_zero_upper(&code);
    flow_x64_return(&code);
    flow_buffer_print(
        &wanted, "jl 0x300\njmp 0x0\nvcmpltsd xmm1,xmm2,QWORD PTR [rip+0x2f] # 0x40\nmov "
                 "r10d,0x80000000\nmovabs rax,0x123456789\npush r12\npop rbx\nvzeroupper\nret\n");
    for (const struct encoding *at = encodings; at < encodings + FLOW_COUNT_OF(encodings); at++) {
        if (at->source == LEGACY)
            flow_x64_legacy(&code, at->opcode, at->reg, at->rm, at->immediate);
        else
            flow_x64_vex(&code, at->opcode, at->reg, at->source, at->rm, at->immediate);
        flow_buffer_print(&wanted, "%s\n", at->text);
    }
    write_file(SCRATCH ".bin", bytes, (size_t)(code.at - bytes));
    FILE *lines = popen("objdump -D -b binary -m i386:x86-64 -M intel --no-show-raw-insn " SCRATCH
                        ".bin | cut -s -f 2 | tr -s ' ' | sed 's/ $//'",
                        "r");
    char got[8192] = "";
    assert_true(fread(got, 1, sizeof got - 1, lines) > 0);
    assert_int_equal(pclose(lines), 0);
    assert_string_equal(got, wanted.bytes);
    flow_buffer_free(&wanted);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(machine_code_does_what_random_functions_say),
        cmocka_unit_test(a_frame_of_a_page_is_refused),
        cmocka_unit_test(the_validator_names_what_is_wrong),
#ifndef _WIN32
        cmocka_unit_test(generated_c_does_what_random_functions_say),
        cmocka_unit_test(objdump_reads_what_the_encoder_writes),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
