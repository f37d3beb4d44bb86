/* Runs what record.lua wrote, and prints sums of the blobs, of the host calls and of the scene.
 * Usage: replay default|stepped|batched|portable|native < RECORDING */
#include <flow.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ITEMS = 256, WORD_SIZE = 1024 };

static flow_scene *scene;
static flow_graph_options options = {.strip = true};
static flow_graph *graphs[MAX_ITEMS];
static size_t graph_count;
static flow_behaviour behaviours[MAX_ITEMS];
static flow_field_def properties[MAX_ITEMS];
static flow_prefab_def prefab = {.behaviours = behaviours, .properties = properties};
static uint64_t blob_sum, call_sum, scene_sum;

static void need(bool holds, const char *otherwise) {
    if (holds) return;
    fprintf(stderr, "replay: %s\n", otherwise);
    exit(1);
}

static void ok(flow_status status) { need(status == FLOW_OK, flow_scene_error(scene)->message); }

static void fold(uint64_t *sum, uint64_t word) {
    *sum = (*sum ^ word) * 0x9E3779B97F4A7C15u;
    *sum ^= *sum >> 32;
}

/* Good until the next call; "" at the end. */
static const char *word(void) {
    static char text[WORD_SIZE];
    return scanf("%1023s", text) == 1 ? text : "";
}

static flow_name name(void) {
    flow_name result = 0;
    const char *text = word();
    if (strcmp(text, "0")) ok(flow_intern(scene, text, &result));
    return result;
}

static flow_value *read_value(flow_type type, flow_value *value) {
    for (uint32_t i = 0; i < flow_type_words(type); i++, value++) switch (type) {
        case FLOW_BOOL: value->bits = !strcmp(word(), "true"); break;
        case FLOW_INT: value->integer = (int32_t)strtod(word(), NULL); break;
        case FLOW_ENTITY: value->entity = (flow_entity)strtod(word(), NULL); break;
        case FLOW_NAME: value->name = name(); break;
        default: value->number = strtod(word(), NULL);
        }
    return value;
}

static uint64_t canonical(flow_type type, flow_value value) {
    switch (type) {
    case FLOW_BOOL: return value.boolean;
    case FLOW_INT: return (uint32_t)value.integer;
    case FLOW_ENTITY: return flow_spawn_number(scene, value.entity);
    case FLOW_NAME: return value.name;
    default: return isnan(value.number) ? 1 : value.number == 0 ? 0 : value.bits;
    }
}

/* Stands for every host function. Its answers depend on all calls so far. */
static flow_status host(flow_scene *caller, const flow_call *call, void *user) {
    (void)user;
    const flow_function_def *def = &flow_describe_function(caller, call->function)->def;
    fold(&call_sum, flow_spawn_number(caller, call->self));
    const flow_value *input = call->inputs;
    for (size_t i = 0; i < def->inputs.count; i++)
        for (uint32_t j = 0; j < flow_type_words(def->inputs.items[i].type); j++)
            fold(&call_sum, canonical(def->inputs.items[i].type, *input++));
    flow_type output = def->outputs.count ? def->outputs.items[0].type : FLOW_NAME;
    if (output == FLOW_BOOL) call->outputs->boolean = call_sum & 1;
    if (output == FLOW_INT) call->outputs->integer = (int32_t)(call_sum % 6);
    if (output == FLOW_NUMBER) call->outputs->number = (double)(call_sum % 1000) / 10;
    return FLOW_OK;
}

static void add_graph(void) {
    flow_error error;
    need(graph_count < MAX_ITEMS, "too many graphs");
    need(!flow_graph_load(word(), &options, &graphs[graph_count], &error), error.message);
    size_t size;
    const unsigned char *blob = flow_graph_blob(graphs[graph_count++], &size);
    for (size_t i = 0; i < size; i++) fold(&blob_sum, blob[i]);
}

static void add_property(void) {
    flow_field_def *field = &properties[prefab.property_count++];
    *field = (flow_field_def){.name = flow_name_text(scene, name()), .type = FLOW_BOOL};
    for (const char *type = word(); strcmp(flow_type_text(field->type), type);) field->type++;
    field->guessed = !strcmp(word(), "true");
    read_value(field->type, field->value);
}

static void define_prefab(void) {
    prefab.name = flow_name_text(scene, name());
    flow_name extends = name();
    prefab.extends = extends ? flow_name_text(scene, extends) : NULL;
    ok(flow_define_prefab(scene, &prefab, NULL));
    prefab.behaviour_count = prefab.property_count = 0;
}

static void restore(void) {
    static char bytes[1 << 25];
    FILE *file = fopen(word(), "rb");
    need(file, "cannot open the save");
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    ok(flow_restore(scene, bytes, size, NULL, NULL));
    const flow_function_info *function;
    for (flow_function i = 1; (function = flow_describe_function(scene, i)); i++)
        ok(flow_bind(scene, function->def.name, host, NULL));
}

static void post(void) {
    flow_value entity, args[FLOW_MAX_WORDS] = {0}, *arg = args;
    read_value(FLOW_ENTITY, &entity);
    flow_event event = flow_find_event(scene, word());
    need(event, "the tape has an event that no graph declares");
    flow_pins pins = flow_describe_event(scene, event)->values;
    for (size_t i = 0; i < pins.count; i++) arg = read_value(pins.items[i].type, arg);
    ok(flow_post(scene, entity.entity, event, args));
}

static void update(void) {
    static unsigned frame;
    ok(flow_update(scene, strtod(word(), NULL)));
    if (frame++ % 32 == 0) fold(&scene_sum, flow_checksum(scene));
}

int main(int argc, char **argv) {
    need(argc == 2, "usage: replay default|stepped|batched|portable|native < RECORDING");
    if (!strcmp(argv[1], "stepped")) options.executor = FLOW_STEPPED;
    if (!strcmp(argv[1], "batched")) options.executor = FLOW_BATCHED;
    if (!strcmp(argv[1], "native")) options.executor = FLOW_NATIVE;
    options.portable = !strcmp(argv[1], "portable");
    scene = flow_scene_new(NULL);
    for (const char *command; *(command = word());) {
        if (!strcmp(command, "graph"))
            add_graph();
        else if (!strcmp(command, "behaviour"))
            behaviours[prefab.behaviour_count++].graph = graphs[strtol(word(), NULL, 10)];
        else if (!strcmp(command, "property"))
            add_property();
        else if (!strcmp(command, "prefab"))
            define_prefab();
        else if (!strcmp(command, "restore"))
            restore();
        else if (!strcmp(command, "post"))
            post();
        else if (!strcmp(command, "update"))
            update();
        else
            need(false, command);
    }
    need(flow_time(scene) > 0, "the recording has no frames");
    fold(&scene_sum, flow_checksum(scene));
    printf("blobs %016" PRIx64 " calls %016" PRIx64 " scene %016" PRIx64 "\n", blob_sum, call_sum,
           scene_sum);
    flow_scene_free(scene);
    for (size_t i = 0; i < graph_count; i++) flow_graph_free(graphs[i]);
    return 0;
}
