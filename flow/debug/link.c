#include "debug/link.h"

#include "debug/breakpoints.h"
#include "debug/counts.h"
#include "debug/edits.h"
#include "debug/inputs.h"
#include "debug/log.h"
#include "debug/look.h"
#include "debug/values.h"
#include "scene/timing/meter.h"

#include <string.h>

enum {
    TRACES_PER_CLOCK = 4096,
    OVERDUE = 250000000, /* nanoseconds */
    MOST_AT_ONCE = 64    /* requests, so that a flood of them cannot hold a game up */
};

static const flow_command commands[] = {{"look", FLOW_ANY_TIME, flow_command_look},
                                        {"entities", FLOW_ANY_TIME, flow_command_entities},
                                        {"focus", FLOW_ANY_TIME, flow_command_focus},
                                        {"breakpoints", FLOW_ANY_TIME, flow_command_breakpoints},
                                        {"pause", FLOW_ANY_TIME, flow_command_pause},
                                        {"step", FLOW_ANY_TIME, flow_command_step},
                                        {"continue", FLOW_ANY_TIME, flow_command_continue},
                                        {"set", FLOW_ONLY_IDLE, flow_command_set},
                                        {"send", FLOW_ONLY_IDLE, flow_command_send},
                                        {"reload", FLOW_ONCE_IDLE, flow_command_reload},
                                        {NULL, FLOW_ANY_TIME, NULL}};

flow_debug_request *flow_request_new(flow_debugger *d, const char *line) {
    flow_debug_request *request = flow_allocate(&d->allocator, 1, sizeof *request);
    if (!request) return NULL;
    request->arena.allocator = request->answer.allocator = d->allocator;
    request->line = flow_arena_text(&request->arena, line, strlen(line));
    if (!request->line || flow_document_read(&request->arena, line, strlen(line), &request->body,
                                             &request->error) != FLOW_OK)
        request->body = (flow_item){.form = FLOW_FORM_NULL};
    request->id = (double)flow_request_number(&request->body, "id", 0);
    flow_json_open(&request->answer, NULL, '{');
    return request;
}

void flow_request_free(flow_debugger *d, flow_debug_request *request) {
    flow_buffer_free(&request->answer);
    flow_arena_free(&request->arena);
    flow_release(&d->allocator, request, 1, sizeof *request);
}

/* A game runs on without its editor, and a graph that is only being played ends. */
static void note_closed(flow_debugger *d) {
    d->closed = true;
    d->stop = NULL;
    d->abandoning = d->player;
}

void flow_link_send(flow_debugger *d, flow_buffer *json) {
    if (!d->closed && !json->failed && !d->def.link.send(d->def.link.user, json->bytes, json->size))
        note_closed(d);
    flow_buffer_free(json);
}

void flow_link_close(flow_debugger *d) {
    while (d->waiting) {
        flow_debug_request *request = d->waiting;
        d->waiting = request->next;
        flow_request_free(d, request);
    }
    if (d->def.link.close) d->def.link.close(d->def.link.user);
}

/* A failure that comes after the answer goes to the log. */
static void answer(flow_debugger *d, flow_debug_request *request, flow_status status) {
    if (status == FLOW_OK && request->answer.failed) status = flow_error_memory(&request->error);
    if (request->id == 0) {
        if (status != FLOW_OK) flow_debug_log_error(d, 0, request->error.message);
        return;
    }
    if (status != FLOW_OK) {
        flow_buffer_free(&request->answer);
        flow_json_open(&request->answer, NULL, '{');
        flow_json_text(&request->answer, "error", request->error.message);
    }
    flow_json_number(&request->answer, "id", request->id);
    flow_json_close(&request->answer, '}');
    flow_link_send(d, &request->answer);
    request->id = 0;
}

static const flow_command *find_command(const flow_command *among, const char *name) {
    for (; among && name && among->name; among++)
        if (!strcmp(among->name, name)) return among;
    return NULL;
}

static void put_off(flow_debugger *d, flow_debug_request *request, flow_when when) {
    flow_debug_request **last = &d->waiting;
    while (*last) last = &(*last)->next;
    *last = request;
    if (when == FLOW_ONLY_IDLE) return;
    if (when == FLOW_ABANDONING) {
        d->abandoning = true;
        d->stop = NULL;
        return;
    }
    answer(d, request, FLOW_OK);
    if (d->stop) flow_debug_log(d, "reload", 0, "the edit takes effect once this stop is left");
}

static void take(flow_debugger *d, flow_debug_request *request, bool idle) {
    const char *name = flow_request_text(&request->body, "do");
    const flow_command *command = find_command(d->player_commands, name);
    if (!command) command = find_command(commands, name);
    if (command && !idle && command->when >= (d->stop ? FLOW_ONCE_IDLE : FLOW_ONLY_IDLE)) {
        put_off(d, request, command->when);
        return;
    }
    if (idle) d->in_hand = request;
    flow_status status;
    if (!command)
        status =
            flow_refuse_request(request, "this session has no request \"%s\"", name ? name : "");
    else if (!d->scene && command->when != FLOW_ONCE_IDLE)
        status = flow_refuse_request(request, "no graph is loaded yet");
    else if (!idle && command->when == FLOW_ONLY_IDLE)
        status =
            flow_refuse_request(request, "\"%s\" cannot be done at a stop: continue first", name);
    else
        status = command->run(d, request);
    if (idle) d->in_hand = NULL;
    answer(d, request, status);
    flow_request_free(d, request);
}

/* Returns whether a line came. */
static bool take_line(flow_debugger *d, double seconds, bool idle) {
    const char *line = NULL;
    if (d->closed || !d->def.link.receive(d->def.link.user, seconds, &line)) note_closed(d);
    d->heard_at = flow_clock_now();
    d->sample_began = 0;
    flow_debug_request *request = line && !d->closed ? flow_request_new(d, line) : NULL;
    if (request) take(d, request, idle);
    return request;
}

static void take_waiting(flow_debugger *d) {
    while (d->waiting && !d->closed) {
        flow_debug_request *request = d->waiting;
        d->waiting = request->next;
        request->next = NULL;
        d->abandoning = false;
        take(d, request, true);
    }
}

void flow_answer_requests(flow_debugger *d, double seconds) {
    if (d->waiting) seconds = 0;
    take_waiting(d);
    for (int i = 0; i < MOST_AT_ONCE && take_line(d, i ? 0 : seconds, true); i++) take_waiting(d);
}

/* The request that set the graphs running is answered first, since that may take for ever. */
void flow_answer_if_overdue(flow_debugger *d) {
    d->countdown = TRACES_PER_CLOCK;
    if (flow_clock_now() - d->heard_at < OVERDUE) return;
    if (d->in_hand) answer(d, d->in_hand, FLOW_OK);
    for (int i = 0; i < MOST_AT_ONCE && take_line(d, 0, false);) i++;
}

void flow_stop_at(flow_debugger *d, const flow_moment *moment) {
    if (d->closed || d->abandoning) return;
    d->stop = moment;
    d->stepping = false;
    if (d->in_hand) answer(d, d->in_hand, FLOW_OK);
    while (d->stop) take_line(d, 60, false);
}
