#define _DEFAULT_SOURCE
#include "core/fiber.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

#if defined(__GNUC__) && defined(__linux__) && defined(__LP64__) &&                                \
    (defined(__x86_64__) || defined(__aarch64__)) && !defined(__SANITIZE_THREAD__) &&              \
    !__has_feature(thread_sanitizer)

#include <sys/mman.h>

#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#else
#define VALGRIND_STACK_REGISTER(bottom, top) 0
#define VALGRIND_STACK_DEREGISTER(number) (void)(number)
#endif

/* As large as a main thread's stack. Only the pages that are used take memory. */
enum { MAPPED = 8 << 20, GUARD = 1 << 20, USABLE = MAPPED - GUARD - sizeof(fiber) };

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define ANNOUNCES_SWITCHES
#define SWITCH(name) "flow_fiber_bare_" name
#else
#define SWITCH(name) "flow_fiber_" name
#endif

#define BEGIN(name)                                                                                \
    ".p2align 4\n.globl " SWITCH(name) "\n.hidden " SWITCH(name) "\n.type " SWITCH(                \
        name) ", %function\n" SWITCH(name) ":\n.cfi_startproc\n" NO_CALLER
#define END(name) ".cfi_endproc\n.size " SWITCH(name) ", . - " SWITCH(name) "\n"

/* Each side keeps the registers that a callee must preserve on its own stack. */
/* clang-format off */
#ifdef __x86_64__

#define NO_CALLER ".cfi_undefined rip\n"
#define SAVE "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
#define LOAD "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
#define SWAP "mov (%rdi), %rax; mov %rsp, (%rdi); mov %rax, %rsp; mov %esi, %eax\n"

/* The processor predicts returns from a stack of its own. Leaving the fiber by a jump keeps the
 * fiber's entries there, and a resume drops its own entry with one spare return. Otherwise every
 * return on the fiber would be mispredicted. The spare one is, so it comes first, where it waits
 * for no load. */
#define LEAVE "pop %rcx; jmp *%rcx\n"

__asm__(".pushsection .text\n"
        BEGIN("start") SAVE
        "mov %rsp, (%rdi); mov %rdi, %rsp; mov %rdi, %rbx; mov %rdx, %rdi\n"
        "call *%rsi\n"
        "mov (%rbx), %rsp\n"
        LOAD LEAVE END("start")
        BEGIN("yield") SAVE SWAP LOAD LEAVE END("yield")
        BEGIN("resume") "lea 1f(%rip), %rcx; push %rcx; ret\n"
        "1: " SAVE SWAP LOAD "ret\n" END("resume")
        ".popsection");

/* RDSSP, which leaves its register alone unless there is a shadow stack. */
static bool has_shadow_stack(void) {
    uint64_t pointer = 0;
    __asm__ volatile(".byte 0xF3, 0x48, 0x0F, 0x1E, 0xC8" : "+a"(pointer));
    return pointer;
}

#else

#define NO_CALLER ".cfi_undefined x30\n"
#define PAIRS(move) \
    move " x19, x20, [sp]\n" move " x21, x22, [sp, 16]\n" move " x23, x24, [sp, 32]\n" \
    move " x25, x26, [sp, 48]\n" move " x27, x28, [sp, 64]\n" move " x29, x30, [sp, 80]\n" \
    move " d8, d9, [sp, 96]\n" move " d10, d11, [sp, 112]\n" move " d12, d13, [sp, 128]\n" \
    move " d14, d15, [sp, 144]\n"
#define SAVE "sub sp, sp, 160\n" PAIRS("stp")
#define LOAD PAIRS("ldp") "add sp, sp, 160\n"
#define SWAP "ldr x9, [x0]\n mov x10, sp\n str x10, [x0]\n mov sp, x9\n mov w0, w1\n"

__asm__(".pushsection .text\n"
        BEGIN("start") SAVE
        "mov x9, sp\n str x9, [x0]\n mov sp, x0\n mov x19, x0\n mov x0, x2\n mov x29, xzr\n"
        "blr x1\n"
        "ldr x9, [x19]\n mov sp, x9\n"
        LOAD "ret\n" END("start")
        BEGIN("yield") SAVE SWAP LOAD "ret\n" END("yield")
        BEGIN("resume") SAVE SWAP LOAD "ret\n" END("resume")
        ".popsection");

/* CHKFEAT, which clears bit 0 if there is a guarded control stack. */
static bool has_shadow_stack(void) {
    register uint64_t absent __asm__("x16") = 1;
    __asm__ volatile("hint 40" : "+r"(absent));
    return !absent;
}

#endif
/* clang-format on */

static char *bottom_of(fiber *self) { return (char *)self - USABLE; }

fiber *flow_fiber_new(void) {
    if (has_shadow_stack()) return NULL;
    char *mapped = mmap(NULL, MAPPED, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (mapped == MAP_FAILED) return NULL;
    if (mprotect(mapped + GUARD, MAPPED - GUARD, PROT_READ | PROT_WRITE) != 0) {
        munmap(mapped, MAPPED);
        return NULL;
    }
    fiber *made = (fiber *)(void *)(mapped + MAPPED) - 1;
    made->registered = VALGRIND_STACK_REGISTER(bottom_of(made), made);
    return made;
}

void flow_fiber_free(fiber *self) {
    VALGRIND_STACK_DEREGISTER(self->registered);
    munmap(bottom_of(self) - GUARD, MAPPED);
}

#ifdef ANNOUNCES_SWITCHES

#include <sanitizer/common_interface_defs.h>

int flow_fiber_bare_start(fiber *self, int (*run)(void *argument), void *argument);
int flow_fiber_bare_yield(fiber *self, int value);
int flow_fiber_bare_resume(fiber *self, int value);

__attribute__((no_sanitize_address)) static int run_announced(void *argument) {
    fiber *self = argument;
    __sanitizer_finish_switch_fiber(NULL, &self->outer_bottom, &self->outer_size);
    int result = self->run(self->argument);
    __sanitizer_start_switch_fiber(NULL, self->outer_bottom, self->outer_size);
    return result;
}

int flow_fiber_start(fiber *self, int (*run)(void *argument), void *argument) {
    void *frames;
    self->run = run;
    self->argument = argument;
    __sanitizer_start_switch_fiber(&frames, bottom_of(self), USABLE);
    int result = flow_fiber_bare_start(self, run_announced, self);
    __sanitizer_finish_switch_fiber(frames, NULL, NULL);
    return result;
}

int flow_fiber_yield(fiber *self, int value) {
    void *frames;
    __sanitizer_start_switch_fiber(&frames, self->outer_bottom, self->outer_size);
    int result = flow_fiber_bare_yield(self, value);
    __sanitizer_finish_switch_fiber(frames, &self->outer_bottom, &self->outer_size);
    return result;
}

int flow_fiber_resume(fiber *self, int value) {
    void *frames;
    __sanitizer_start_switch_fiber(&frames, bottom_of(self), USABLE);
    int result = flow_fiber_bare_resume(self, value);
    __sanitizer_finish_switch_fiber(frames, NULL, NULL);
    return result;
}

#endif

#else

/* With no fiber, nothing calls the rest. */
fiber *flow_fiber_new(void) { return NULL; }

void flow_fiber_free(fiber *self) { (void)self; }

int flow_fiber_start(fiber *self, int (*run)(void *argument), void *argument) {
    (void)self, (void)run, (void)argument;
    abort();
}

int flow_fiber_yield(fiber *self, int value) {
    (void)self, (void)value;
    abort();
}

int flow_fiber_resume(fiber *self, int value) {
    (void)self, (void)value;
    abort();
}

#endif
