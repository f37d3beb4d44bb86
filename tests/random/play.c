#include "play.h"

#include "abi/operations.h"
#include "base/hash.h"
#include "dice.h"
#include "scene/storage/layout.h"
#include "scene/timers/timers.h"

#include <string.h>

enum { FRAMES = 8, BUDGET = 1500, MAX_KNOWN = 1024, CROWD = 900, MAX_CLIPS = 4, MAX_RECORDS = 10 };

typedef struct player {
    flow_scene *scene;
    flow_graph *graph;
    const play_options *options;
    play_result result;
    dice tape;
    bool watches;
    uint32_t listens;             /* a bit for each event */
    flow_entity known[MAX_KNOWN]; /* dead ones too */
    uint32_t known_count;
    flow_node_ref clips[MAX_CLIPS]; /* the last of the game's nodes to have acted */
    uint32_t clip_count;
} player;

static const char *const names[] = {"", "red", "blue", "green"};

bool add_to_text(void *text, const void *bytes, size_t size) {
    flow_buffer_add(text, bytes, size);
    return !((flow_buffer *)text)->failed;
}

static void observe(player *p, const char *what, uint64_t word) {
    p->result.digest = flow_mix(p->result.digest + word) + 1;
    p->result.observations++;
    if (p->options->story) fprintf(p->options->story, "%s %llx\n", what, (unsigned long long)word);
}

/* Only the bits that the type uses, and all NaNs as one. */
static uint64_t bits_of(flow_type type, flow_value value) {
    switch (flow_machine_type_of(type)) {
    case FLOW_KIND_B: return flow_read_B(value);
    case FLOW_KIND_I: return (uint32_t)value.integer;
    case FLOW_KIND_N: return isnan(value.number) ? UINT64_MAX : value.bits;
    default: return value.bits;
    }
}

static void observe_value(player *p, const char *what, flow_type type, const flow_value *value) {
    for (uint32_t i = 0; i < flow_type_words(type); i++) observe(p, what, bits_of(type, value[i]));
}

static void observe_pins(player *p, flow_pins pins, const flow_value *values) {
    for (size_t i = 0; i < pins.count; values += flow_type_words(pins.items[i++].type))
        observe_value(p, pins.items[i].name, pins.items[i].type, values);
}

static flow_entity some_entity(const player *p, dice *d) {
    return p->known_count && !one_in(d, 16) ? p->known[roll(d, p->known_count)] : 0;
}

static flow_value some_word(const player *p, dice *d, flow_type type) {
    static const double edges[] = {-0.0,     1e-310, 1e300, -2147483649.0, 0.49999999999999994,
                                   INFINITY, NAN};
    switch (type) {
    case FLOW_BOOL: return flow_word_B(one_in(d, 2));
    case FLOW_INT: return flow_word_I(one_in(d, 32) ? INT32_MIN : (int32_t)roll(d, 5) - 1);
    case FLOW_ENTITY: return flow_word_W(some_entity(p, d));
    case FLOW_NAME: return flow_word_W(flow_name_hash(PICK(d, names)));
    default: return flow_word_N(one_in(d, 48) ? PICK(d, edges) : roll(d, 64) / 4.0 - 5);
    }
}

static void fill_value(const player *p, dice *d, flow_type type, flow_value *value) {
    for (uint32_t i = 0; i < flow_type_words(type); i++) value[i] = some_word(p, d, type);
}

static void fill_pins(const player *p, dice *d, flow_pins pins, flow_value *values) {
    for (size_t i = 0; i < pins.count; values += flow_type_words(pins.items[i++].type))
        fill_value(p, d, pins.items[i].type, values);
}

/* ---- The host ------------------------------------------------------------------------------- */

static flow_status hear(flow_scene *scene, const flow_message *message, void *user) {
    const flow_event_def *event = flow_describe_event(scene, message->event);
    observe(user, event->name, message->source ^ (uint64_t)message->event << 56);
    observe_pins(user, event->values, message->args);
    return FLOW_OK;
}

static flow_status hear_change(flow_scene *scene, const flow_message *message, void *user) {
    (void)scene;
    observe(user, "change", message->source);
    return FLOW_OK;
}

static void hear_log(flow_scene *scene, flow_entity self, const char *text, void *user) {
    (void)scene;
    const char *unknown = self ? NULL : strstr(text, "unknown ");
    if (unknown)
        ((player *)user)->result.warned |= (uint64_t)1 << flow_name_hash(unknown) % 64;
    else
        observe(user, text, self ^ flow_name_hash(text));
}

/* A query's answer depends on its first input alone, and nobody can tell when it was asked. */
static flow_status answer(flow_scene *scene, const flow_call *call, void *user) {
    player *p = user;
    const flow_function_def *def = &flow_describe_function(scene, call->function)->def;
    dice d = {def->inputs.count ? bits_of(def->inputs.items[0].type, call->inputs[0]) : 0};
    fill_pins(p, &d, def->outputs, call->outputs);
    if (def->query) return FLOW_OK;
    observe(p, def->name, call->self);
    observe_pins(p, def->inputs, call->inputs);
    flow_property health = flow_find_property(scene, "health");
    if (health && flow_describe_property(scene, health)->type == FLOW_NUMBER && one_in(&d, 2))
        flow_set(scene, call->self, health, &(flow_value){.number = roll(&d, 20)});
    return one_in(&p->tape, 64) ? flow_fail(scene, "the host refuses") : FLOW_OK;
}

static flow_status act_as_node(flow_scene *scene, flow_node_call *call, void *user) {
    (void)scene;
    player *p = user;
    observe(p, call->type->in_events.items[call->in_event].name, call->ref.entity + call->in_event);
    observe_pins(p, call->type->inputs, call->inputs);
    observe_pins(p, call->type->state, call->state);
    observe_pins(p, call->type->outputs, call->outputs);
    fill_pins(p, &p->tape, call->type->state, call->state);
    if (one_in(&p->tape, 2)) fill_pins(p, &p->tape, call->type->outputs, call->outputs);
    call->fire = roll(&p->tape, (size_t)1 << (call->type->out_events.count % 8));
    p->clips[p->clip_count++ % MAX_CLIPS] = call->ref;
    return FLOW_OK;
}

/* Reads all that a trace offers, for the sanitizers' sake. */
static void hear_trace(flow_scene *scene, const flow_trace *trace, void *user) {
    (void)scene, (void)user;
    volatile uint64_t sum = strlen(trace->node) + strlen(trace->subject);
    const flow_value *values = trace->values;
    for (size_t i = 0; i < trace->pins.count;
         values += flow_type_words(trace->pins.items[i++].type))
        sum += values->bits + strlen(trace->pins.items[i].name);
    (void)sum;
}

static void run_backwards(void *user, void (*task)(void *work, uint32_t index), void *work,
                          uint32_t count) {
    (void)user;
    while (count > 0) task(work, --count);
}

static void attach_host(player *p) {
    flow_scene *scene = p->scene;
    const flow_blob *blob = p->graph->blob;
    for (size_t i = 0; i < FLOW_COUNT_OF(names); i++) flow_intern(scene, names[i], &(flow_name){0});
    /* An event that nobody listens to takes a shorter way. */
    for (flow_event i = 1; flow_describe_event(scene, i); i++)
        if (p->listens >> i % 8 & 1) flow_listen(scene, i, hear, p, NULL);
    for (flow_function i = 1; flow_describe_function(scene, i); i++)
        flow_bind(scene, flow_describe_function(scene, i)->def.name, answer, p);
    for (uint32_t i = 0; i < blob->node_types.count; i++)
        flow_bind_node(scene, flow_blob_text(blob, flow_blob_node_types(blob)[i].name), act_as_node,
                       p);
    for (flow_property i = 1; p->watches && flow_describe_property(scene, i); i += 3)
        flow_listen_change(scene, i, hear_change, p, NULL);
    flow_set_log(scene, hear_log, p);
    if (p->options->traced) flow_set_trace(scene, hear_trace, p);
}

static bool note_failure(player *p, flow_status status) {
    if (status != FLOW_OK && !p->result.failure.status)
        p->result.failure = *flow_scene_error(p->scene);
    return status == FLOW_OK;
}

static uint64_t budget_of(const play_options *options) {
    if (options->brief) return options->army ? BUDGET : BUDGET / 10;
    /* So little that honest work meets every rule of the audit too. */
    if (flow_mix(options->seed + 1) % 3 == 0) return 4 + flow_mix(options->seed) % 120;
    if (options->army) return BUDGET / 2 + flow_mix(options->seed) % 16 * BUDGET / 2;
    return options->many ? 4 * BUDGET : BUDGET;
}

static bool open_scene(player *p) {
    const play_options *options = p->options;
    p->scene = flow_scene_new(&(flow_scene_def){.seed = (uint32_t)options->seed,
                                                .budget = budget_of(options),
                                                .plan = options->plan,
                                                .threads = options->parallel ? 3 : 1,
                                                .run_tasks = run_backwards});
    const flow_behaviour behaviour = {.graph = p->graph};
    const flow_field_def rock[] = {{.name = "position", .type = FLOW_VEC3},
                                   {.name = "mass", .type = FLOW_NUMBER}};
    const flow_prefab_def prefabs[] = {
        {.name = "unit", .behaviours = &behaviour, .behaviour_count = 1},
        {.name = "chief", .extends = "unit", .properties = rock + 1, .property_count = 1},
        {.name = "rock", .properties = rock, .property_count = FLOW_COUNT_OF(rock)}};
    for (size_t i = 0; i < FLOW_COUNT_OF(prefabs); i++)
        if (!p->scene || !note_failure(p, flow_define_prefab(p->scene, &prefabs[i], NULL)))
            return false;
    attach_host(p);
    return true;
}

/* ---- The tape ------------------------------------------------------------------------------- */

/* Only a flat grid with no strays answers many rows at once. */
static void level(player *p, flow_value *at) {
    at[0].number = roll(&p->tape, 64) / 4.0;
    at[1].number = 0;
    at[2].number = roll(&p->tape, 64) / 4.0;
}

static void spawn_one(player *p, flow_prefab prefab) {
    flow_override overrides[16];
    size_t count = 0;
    const flow_property_info *info;
    for (flow_property i = 1;
         count < FLOW_COUNT_OF(overrides) && (info = flow_describe_property(p->scene, i)); i++) {
        if (info->variable || !flow_prefab_has(p->scene, prefab, i)) continue;
        overrides[count].property = i;
        flow_value *value = overrides[count++].value;
        fill_value(p, &p->tape, info->type, value);
        if (p->options->army && info->type == FLOW_VEC3) level(p, value);
    }
    flow_entity entity = 0;
    observe(p, "spawn", flow_spawn(p->scene, prefab, overrides, count, &entity));
    if (p->known_count < MAX_KNOWN) p->known[p->known_count++] = entity;
}

static void fire_clip(player *p) {
    flow_node_ref ref = p->clips[roll(&p->tape, MAX_CLIPS)];
    const flow_node_type *type = flow_describe_node(p->scene, ref);
    if (!type || !type->later.count) return;
    flow_value outputs[FLOW_MAX_WORDS];
    fill_pins(p, &p->tape, type->outputs, outputs);
    uint32_t event = roll(&p->tape, type->later.count);
    observe(p, "fire", flow_node_fire(p->scene, ref, event, one_in(&p->tape, 2) ? outputs : NULL));
}

/* One that a host may send, or 0. */
static flow_event some_event(player *p) {
    flow_event count = 0;
    while (flow_describe_event(p->scene, FLOW_DESTROYED + count + 1)) count++;
    return count ? FLOW_DESTROYED + 1 + roll(&p->tape, count) : 0;
}

static void send_one(player *p) {
    flow_event event = some_event(p);
    if (!event) return;
    flow_value args[FLOW_MAX_WORDS];
    fill_pins(p, &p->tape, flow_describe_event(p->scene, event)->values, args);
    flow_entity to = some_entity(p, &p->tape);
    observe(p, "send", (one_in(&p->tape, 2) ? flow_send : flow_post)(p->scene, to, event, args));
}

/* Runs of one event, which executors may take in bursts. Returns how many words they fill. */
static size_t write_records(player *p, flow_value *records) {
    size_t words = 0;
    flow_event event = some_event(p);
    for (uint32_t i = roll(&p->tape, MAX_RECORDS); event && i > 0; i--) {
        flow_pins pins = flow_describe_event(p->scene, event)->values;
        flow_value *head = &records[words];
        *head = (flow_value){.head = {event, 0}};
        for (size_t k = 0; k < pins.count; k++)
            head->head.words += flow_type_words(pins.items[k].type);
        head[1].entity = some_entity(p, &p->tape);
        fill_pins(p, &p->tape, pins, head + 2);
        words += 2 + head->head.words;
        if (one_in(&p->tape, 4)) event = some_event(p);
    }
    return words;
}

static void note_runaway(player *p, const char *message) {
    observe(p, "runaway", flow_name_hash(strrchr(message, ':'))); /* a stripped blob has no lines */
    p->result.runaways[strstr(message, "follows") ? RUNAWAY_SENDS : RUNAWAY_LOOPS] = true;
}

static void play_frame(player *p) {
    static const double steps[] = {0.1, 0.1, 1.0 / 60, 0.25, 0};
    for (uint32_t i = roll(&p->tape, 6); i > 0; i--) send_one(p);
    fire_clip(p);
    if (one_in(&p->tape, 4)) spawn_one(p, 1);
    if (one_in(&p->tape, 4))
        observe(p, "destroy", flow_destroy(p->scene, some_entity(p, &p->tape)));
    flow_value records[MAX_RECORDS * (2 + FLOW_MAX_WORDS)];
    size_t words = write_records(p, records);
    flow_status status = flow_update_with(p->scene, PICK(&p->tape, steps), records, words);
    observe(p, "update", status);
    const flow_error *error = flow_scene_error(p->scene);
    if (status != FLOW_OK) p->result.places += flow_hash(error->message, error->cause);
    if (status == FLOW_ERROR_BUDGET) note_runaway(p, flow_scene_error(p->scene)->message);
    if (one_in(&p->tape, 4)) observe(p, "checksum", flow_checksum(p->scene));
}

/* What the checksum leaves out: variables, the sign of zero and the random streams. */
static void observe_entities(player *p) {
    const flow_property_info *info;
    for (uint32_t i = 0; i < p->known_count; i++) {
        flow_prefab prefab = flow_prefab_of(p->scene, p->known[i]);
        flow_value value[3] = {{0}};
        for (flow_property k = 1; prefab && (info = flow_describe_property(p->scene, k)); k++)
            if (flow_prefab_has(p->scene, prefab, k) &&
                flow_get(p->scene, p->known[i], k, value) == FLOW_OK)
                observe_value(p, info->name, info->type, value);
        if (prefab) flow_random(p->scene, p->known[i], &value->number);
        observe(p, "stream", value->bits);
    }
}

static void count_dropped(void *user, const char *what) { observe(user, what, 1); }

static bool move_to_new_scene(player *p) {
    flow_buffer own = {0}, *save = p->options->save ? p->options->save : &own;
    uint32_t start = save->size;
    bool moved = note_failure(p, flow_save(p->scene, add_to_text, save));
    flow_scene_free(p->scene);
    if (p->options->restored_as) p->graph = p->options->restored_as;
    moved &= open_scene(p) && note_failure(p, flow_restore(p->scene, save->bytes + start,
                                                           save->size - start, count_dropped, p));
    flow_buffer_free(&own);
    return moved;
}

static void populate(player *p) {
    static const uint32_t few[] = {3, 9, 17, 17, 35}, many[] = {9, 21, 37, 70, 130, 290, 530};
    uint32_t units =
        p->options->many && one_in(&p->tape, 6) ? PICK(&p->tape, many) : PICK(&p->tape, few);
    if (p->options->brief) units = one_in(&p->tape, 4) ? 17 : 2;
    if (p->options->army) units = p->options->brief || !one_in(&p->tape, 6) ? 50 + units : 290;
    for (uint32_t i = 0; i < units + 5; i++) spawn_one(p, i < 3 ? 3 : i < 5 ? 2 : 1);
    flow_set_name(p->scene, p->known[4], flow_name_hash("red"));
}

static bool is_crowded(const player *p) {
    size_t most = p->options->many || p->options->army ? CROWD : CROWD / 6;
    return flow_count(p->scene, 0) > most || p->scene->timers->count > 4 * most ||
           p->scene->posted.count > 8 * most;
}

static void play_frames(player *p) {
    const play_options *options = p->options;
    uint32_t frames = options->brief ? 3 : FRAMES, turning_point = roll(&p->tape, frames);
    populate(p);
    if (options->start)
        p->result.started =
            !flow_restore(p->scene, options->start->bytes, options->start->size, NULL, NULL);
    for (uint32_t frame = 0; frame < frames; frame++) {
        if (frame == turning_point && options->restored && !move_to_new_scene(p)) return;
        if (frame == turning_point && options->reloaded)
            note_failure(p, flow_reload(p->scene, p->graph, options->reloaded, count_dropped, p));
        play_frame(p);
        if (++p->result.frames == options->frames || (!options->frames && is_crowded(p))) break;
    }
    observe(p, "checksum", flow_checksum(p->scene));
    observe_entities(p);
}

play_result play(flow_graph *graph, const play_options *options) {
    player p = {.graph = graph, .options = options, .tape = {flow_mix(~options->seed)}};
    p.watches = one_in(&p.tape, 4);
    p.listens = one_in(&p.tape, 2) ? UINT8_MAX : roll(&p.tape, UINT8_MAX);
    p.result.refused = !open_scene(&p);
    if (!p.result.refused) play_frames(&p);
    flow_scene_free(p.scene);
    return p.result;
}
