/* Values as the editor reads and writes them, and the parts of a request. */
#ifndef FLOW_DEBUG_VALUES_H
#define FLOW_DEBUG_VALUES_H

#include "debug/debugger.h"

/* As the log does, but a long list or text is cut short. */
void flow_print_briefly(const flow_scene *scene, flow_buffer *text, flow_type type,
                        const flow_value *value);
void flow_write_value(const flow_scene *scene, flow_buffer *json, const char *key, flow_type type,
                      const flow_value *value);
/* One key for each pin, in an object that is open. */
void flow_write_pin_values(const flow_scene *scene, flow_buffer *json, flow_pins pins,
                           const flow_value *values);
/* A list of { name, type }. */
void flow_write_pin_types(flow_buffer *json, const char *key, flow_pins pins);

/* A text of the request's, or NULL; a whole number from 0 on, or else `fallback`. */
const char *flow_request_text(const flow_item *object, const char *key);
uint64_t flow_request_number(const flow_item *object, const char *key, uint64_t fallback);
#define flow_refuse_request(request, ...)                                                          \
    flow_error_set(&(request)->error, FLOW_ERROR_ARGUMENT, __VA_ARGS__)

/* 0 if it is dead. */
flow_entity flow_entity_numbered(const flow_scene *scene, uint64_t spawn_number);
/* The living one that the request's "entity" names. */
flow_status flow_request_entity(const flow_scene *scene, flow_debug_request *request,
                                flow_entity *entity);
flow_status flow_read_literal(flow_scene *scene, const flow_item *item, flow_pin pin,
                              flow_value *value, flow_error *error);
/* The words of all pins, from an object that may be NULL or lack some, which are then zero. */
flow_status flow_read_literals(flow_scene *scene, const flow_item *object, flow_pins pins,
                               flow_value *values, flow_error *error);
/* Gives up the lists and texts that those two made. */
void flow_release_literals(flow_scene *scene, flow_pins pins, const flow_value *values);

#endif
