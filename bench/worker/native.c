#include "worker/native.h"

#include "system/process.h"
#include "system/text.h"
#include "worker/modules.h"
#include "worker/vm.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SYMBOL "flowbench_scene"

bool native_is_wanted(const contender *who) {
    return who->kind == KIND_FLOW && who->executor == FLOW_NATIVE;
}

/* A module's name, or a contender's. */
static char *with_variant(const char *base, char separator, const char *variant) {
    return variant ? text_format("%s%c%s", base, separator, variant) : text_format("%s", base);
}

/* Returns NULL, or what went wrong. */
static char *rehearse(const worker *self, const char *name) {
    char *program = text_format("%s/%s", self->home, contender_worker(&self->who));
    char *path = text_format("%s/%s.json", self->work, name);
    unsigned watchdog = alarm(0);
    process_result ended = process_run(&(process_def){
        .arguments = (const char *[]){program, "rehearse", name, NULL}, .folder = self->work});
    alarm(watchdog);
    json_t *answer = process_succeeded(ended) ? json_load_file(path, 0, NULL) : NULL;
    char *fault = !answer ? text_format("the rehearsal on the default executor crashed or hung")
                  : text_at(answer, "error") ? text_format("%s", text_at(answer, "error"))
                                             : NULL;
    json_decref(answer);
    unlink(path);
    free(path);
    free(program);
    return fault;
}

void native_build(worker *self, const char *variant, bool keep) {
    char *module = with_variant("native", '-', variant);
    if (!json_object_get(json_object_get(self->prepared, "modules"), module)) {
        char *name = with_variant("flow", ':', variant), *fault = rehearse(self, name);
        if (fault)
            modules_note_fault(self, module, fault);
        else
            modules_build_native(self, module, keep);
        free(fault);
        free(name);
    }
    free(module);
}

static bool write_bytes(void *file, const void *bytes, size_t size) {
    return fwrite(bytes, 1, size, file) == size;
}

void native_write(const worker *self) {
    char *module = with_variant("native", '-', self->who.variant);
    const char *path = lua_pushfstring(self->L, "%s/%s.c", self->work, module);
    free(module);
    FILE *file = fopen(path, "w");
    flow_status status = file ? flow_scene_emit_c(self->scene, SYMBOL, write_bytes, file) : FLOW_OK;
    if (!file || ferror(file) || fclose(file) != 0)
        vm_fail(self->L, "cannot write %s: %s", path, strerror(errno));
    vm_check(self, status);
}

static flow_status link_module(const worker *self) {
    char *name = with_variant("native", '-', self->who.variant);
    void *module = modules_open(self, name);
    free(name);
    return flow_scene_link_native(self->scene, module ? dlsym(module, SYMBOL) : NULL);
}

void native_follow(const worker *self, long frames_played) {
    if (!native_is_wanted(&self->who)) return;
    flow_status status = flow_scene_check_native(self->scene);
    if (status != FLOW_OK && frames_played <= self->warmup) status = link_module(self);
    if (status != FLOW_OK && frames_played >= self->warmup)
        vm_fail(self->L,
                "after frame %ld, %s. For flow-native, a scenario's prefabs, queries and listeners "
                "for changes must be settled when the warm-up ends",
                frames_played, flow_scene_error(self->scene)->message);
}
