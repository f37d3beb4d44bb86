#include "worker/host.h"

#include "system/text.h"
#include "worker/modules.h"
#include "worker/observers.h"
#include "worker/vm.h"

#include <dlfcn.h>
#include <flowbench.h>
#include <stdlib.h>
#include <string.h>

static const worker *running;
static void *module; /* host.c, or NULL */

double flowbench_name(const char *text) { return word_from_text(running, text); }

static void *find_symbol(const char *prefix, const char *name) {
    char *symbol = text_format("flowbench_%s_%s", prefix, name);
    void *found = module ? dlsym(module, symbol) : NULL;
    free(symbol);
    return found;
}

/* 0 unless each is a double. */
static uint32_t count_parameters(const char *list) {
    for (uint32_t count = 1;; count++) {
        size_t length = strcspn(list, ",");
        if (!memmem(list, length, "double", strlen("double")) || strcspn(list, "*[") < length)
            return 0;
        if (!list[length]) return count;
        list += length + 1;
    }
}

/* Looks the function up in host.c. Returns NULL, or why it cannot be called, to be freed. */
static char *attach_host(log_source *source, const flow_function_def *def) {
    source->output_words = layout_of(def->outputs).count;
    const char *parameters = find_symbol("parameters", def->name);
    if (!parameters) return NULL;
    source->host = (host_function)find_symbol("host", def->name);
    source->output = source->output_words ? def->outputs.items[0].type : 0;
    uint32_t needed = 1 + source->about.words.count;
    if (needed > FLOWBENCH_MAX_HOST_WORDS)
        return text_format("host.c: %s would take %u parameters, and the most is %d", def->name,
                           needed, FLOWBENCH_MAX_HOST_WORDS);
    if (count_parameters(parameters) != needed)
        return text_format("host.c: %s must take %u doubles: self, then each word of its inputs",
                           def->name, needed);
    if (source->output_words > 1 || source->output == FLOW_ENTITY)
        return text_format("host.c: %s may have one output: a bool, int, number or name",
                           def->name);
    return NULL;
}

/* During `setup`, signatures are still being declared and nothing is observed. */
static flow_status call_during_setup(flow_scene *scene, const flow_call *call, void *user) {
    (void)user;
    const flow_function_def *def = &flow_describe_function(scene, call->function)->def;
    log_source source = {.about.words = layout_of(def->inputs)};
    char *fault = attach_host(&source, def);
    flow_status status =
        fault ? flow_fail(scene, fault) : observers_for_call(&source)(scene, call, &source);
    free(fault);
    return status;
}

void host_open(worker *self) {
    running = self;
    log_open();
    observers_index(self);
    module = modules_open(self, "host");
    void (*start)(void) = (void (*)(void))find_symbol("host", "start");
    if (start) start();
    size_t i;
    json_t *name;
    json_array_foreach(json_object_get(self->prepared, "functions"), i, name)
        vm_check(self, flow_bind(self->scene, json_string_value(name), call_during_setup, NULL));
}

bool host_observes(const worker *self, const char *what, const char *name) {
    lua_State *L = self->L;
    lua_getfield(L, SLOT_SCENARIO, "observed");
    lua_getfield(L, -1, what);
    bool listed = lua_istable(L, -1) ? vm_has(L, lua_gettop(L), name) : lua_toboolean(L, -1);
    lua_pop(L, 2);
    return listed;
}

void host_check_observed(const worker *self, const char *what,
                         uint32_t (*find)(const flow_scene *scene, const char *name)) {
    lua_State *L = self->L;
    lua_getfield(L, SLOT_SCENARIO, "observed");
    lua_getfield(L, -1, what);
    if (lua_istable(L, -1))
        for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
            if (!find(self->scene, lua_tostring(L, -2)))
                vm_fail(L, "scenario.lua: observe.%s lists \"%s\", which nothing declares", what,
                        lua_tostring(L, -2));
    lua_pop(L, 2);
}

static void connect_function(worker *self, const flow_function_def *def) {
    fact_kind kind = find_symbol("parameters", def->name) ? FACT_HOST_CALL : FACT_CALL;
    bool observed = host_observes(self, "calls", def->name);
    log_source *source =
        log_add_source(subject_new(kind, def->name, layout_of(def->inputs)), observed);
    const char *fault = attach_host(source, def);
    if (fault) vm_fail(self->L, "%s", fault);
    vm_check(self, flow_bind(self->scene, source->about.name, observers_for_call(source), source));
}

bool host_connect(worker *self) {
    observers_index(self);
    host_check_observed(self, "calls", flow_find_function);
    host_check_observed(self, "events", flow_find_event);
    bool bound_in_lua = false;
    const flow_function_info *function;
    for (flow_function i = 1; (function = flow_describe_function(self->scene, i)); i++) {
        if (function->run && function->run != call_during_setup)
            bound_in_lua = true;
        else
            connect_function(self, &function->def);
    }
    const flow_event_def *event;
    for (flow_event i = 1; (event = flow_describe_event(self->scene, i)); i++) {
        if (!host_observes(self, "events", event->name) ||
            flow_find_event(self->scene, event->name) != i)
            continue;
        subject about = subject_new(FACT_EVENT, event->name, layout_of(event->values));
        log_source *source = log_add_source(about, true);
        vm_check(self, flow_listen(self->scene, i, observers_for_event(source), source, NULL));
    }
    return bound_in_lua;
}
