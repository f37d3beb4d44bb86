#include "play.h"

#include "abi/operations.h"
#include "base/hash.h"
#include "dice.h"
#include "reach.h"
#include "scene/lists/lifetimes.h"
#include "scene/storage/layout.h"
#include "scene/timers/timers.h"

#include <string.h>

enum { FRAMES = 8, BUDGET = 1500, MAX_KNOWN = 1024, CROWD = 900, MAX_CLIPS = 4, MAX_RECORDS = 10 };
enum { LONG_BURST = 16, MAX_BURST = 100, LISTENERS = 24 };
enum { UNIT = 1, CHIEF, ROCK, STRANGER, HYBRID }; /* prefabs; the last two have the partner */

typedef struct player {
    flow_scene *scene;
    flow_graph *graph;
    const play_options *options;
    play_result result;
    dice tape;
    uint32_t listens, watches; /* a bit for each event, and for each property */
    flow_listener listeners[LISTENERS], watchers[LISTENERS];
    bool fickle;                  /* the host changes listeners and asks for columns in mid-game */
    flow_prefab latecomer;        /* a prefab that was defined in mid-game, or 0 */
    flow_entity known[MAX_KNOWN]; /* dead ones too */
    uint32_t known_count;
    flow_node_ref clips[MAX_CLIPS]; /* the last of the game's nodes to have acted */
    uint32_t clip_count;
    flow_pause pause;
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
    size_t count = 1;
    if (type == FLOW_TEXT) {
        const char *text = flow_read_text(p->scene, *value, &count);
        observe(p, what, flow_hash(text, count));
        return;
    }
    if (flow_item_type(type)) {
        value = flow_read_list(p->scene, type, *value, &count);
        type = flow_item_type(type);
        observe(p, what, count);
    }
    for (size_t i = 0; i < count * flow_type_words(type); i++)
        observe(p, what, bits_of(type, value[i]));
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
    enum { LONGEST = 5 };
    if (!flow_is_counted(type)) {
        for (uint32_t i = 0; i < flow_type_words(type); i++) value[i] = some_word(p, d, type);
        return;
    }
    flow_value items[LONGEST * FLOW_MAX_VALUE_WORDS];
    flow_type item = flow_item_type(type);
    uint32_t count = roll(d, LONGEST + 1);
    for (uint32_t i = 0; item && i < count * flow_type_words(item); i++)
        items[i] = some_word(p, d, item);
    if (item)
        flow_make_list(p->scene, type, items, count, value);
    else
        flow_make_text(p->scene, "{}a{b", count, value);
    flow_release_value(p->scene, *value);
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

/* Adds and removes listeners until they are those of `listens` and `watches`. */
static void settle_listeners(player *p) {
    for (uint32_t i = 1; i < LISTENERS; i++) {
        if (!(p->listens >> i & 1) && flow_unlisten(p->scene, p->listeners[i])) p->listeners[i] = 0;
        if (!(p->watches >> i & 1) && flow_unlisten(p->scene, p->watchers[i])) p->watchers[i] = 0;
        if (p->listens >> i & 1 && !p->listeners[i] && flow_describe_event(p->scene, i))
            flow_listen(p->scene, i, hear, p, &p->listeners[i]);
        if (p->watches >> i & 1 && !p->watchers[i] && flow_describe_property(p->scene, i))
            flow_listen_change(p->scene, i, hear_change, p, &p->watchers[i]);
    }
}

/* A routine that is running may miss a new listener for changes, so only old ones go meanwhile. */
static void change_listeners(player *p) {
    uint32_t allowed = flow_scene_busy(p->scene) ? p->watches : UINT32_MAX;
    if (one_in(&p->tape, 2)) p->listens ^= 1U << roll(&p->tape, 8);
    p->watches = one_in(&p->tape, 4) ? 0 : p->watches ^ 1U << (1 + roll(&p->tape, 10));
    p->watches &= p->options->unwatched ? 0 : allowed;
    settle_listeners(p);
}

typedef struct column_visit {
    player *player;
    flow_property property;
    bool writes, busy;
    uint64_t sum; /* which the order of rows does not change */
} column_visit;

static flow_status visit_column(flow_scene *scene, const flow_rows *rows, void *user) {
    column_visit *visit = user;
    flow_type type = flow_describe_property(scene, visit->property)->type;
    uint32_t size = flow_machine_size(flow_machine_type_of(type));
    visit->player->result.reached |= reached_by_column(scene, rows, visit->property, visit->busy);
    char *cell = flow_rows_column(scene, rows, visit->property, flow_type_words(type) - 1);
    for (uint32_t i = 0; cell && i < rows->count; i++, cell += size) {
        dice d = {rows->spawn_numbers[i]};
        visit->sum += flow_mix(bits_of(type, flow_cell_read(cell, size)) + d.state);
        if (visit->writes && one_in(&d, 3))
            flow_cell_write(cell, size, some_word(visit->player, &d, type));
    }
    return FLOW_OK;
}

/* That takes the property out of the records, even under a routine that is running. */
static void ask_for_column(player *p) {
    column_visit visit = {.player = p, .busy = flow_scene_busy(p->scene)};
    visit.property = 1 + roll(&p->tape, 16);
    visit.writes = one_in(&p->tape, 2);
    if (!flow_describe_property(p->scene, visit.property)) return;
    observe(p, "each", flow_each(p->scene, 0, visit_column, &visit));
    observe(p, "column", visit.sum);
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
    if (p->fickle && one_in(&p->tape, 32)) ask_for_column(p);
    if (p->fickle && one_in(&p->tape, 32)) change_listeners(p);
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

static void bind_nodes(player *p, const flow_blob *blob) {
    for (uint32_t i = 0; i < blob->node_types.count; i++)
        flow_bind_node(p->scene, flow_blob_text(blob, flow_blob_node_types(blob)[i].name),
                       act_as_node, p);
}

static void attach_host(player *p) {
    flow_scene *scene = p->scene;
    for (size_t i = 0; i < FLOW_COUNT_OF(names); i++) flow_intern(scene, names[i], &(flow_name){0});
    memset(p->listeners, 0, sizeof p->listeners);
    memset(p->watchers, 0, sizeof p->watchers);
    settle_listeners(p);
    for (flow_function i = 1; flow_describe_function(scene, i); i++)
        flow_bind(scene, flow_describe_function(scene, i)->def.name, answer, p);
    /* A function without a token leaves a send unfinished. */
    for (flow_function i = 1; p->options->pauses && flow_describe_function(scene, i); i++)
        if ((p->options->seed + i) % 5) flow_set_token(scene, i, FLOW_FIRST_TOKEN);
    bind_nodes(p, p->graph->blob);
    if (p->options->partner) bind_nodes(p, p->options->partner->blob);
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

static bool define_latecomer(player *p) {
    const flow_prefab_def def = {.name = "latecomer", .extends = "chief"};
    return note_failure(p, flow_define_prefab(p->scene, &def, &p->latecomer));
}

/* The game then also sends these events without their last value. */
static bool declare_short_events(player *p) {
    const flow_event_def *known;
    for (flow_event i = 1; (known = flow_describe_event(p->scene, i)); i++) {
        flow_event_def shorter = *known;
        if (!shorter.values.count || !flow_event_default(p->scene, i, --shorter.values.count))
            continue;
        if (!note_failure(p, flow_define_event(p->scene, &shorter, NULL))) return false;
    }
    return true;
}

static bool open_scene(player *p) {
    const play_options *options = p->options;
    p->scene = flow_scene_new(&(flow_scene_def){.seed = (uint32_t)options->seed,
                                                .budget = budget_of(options),
                                                .plan = options->plan,
                                                .threads = options->parallel ? 3 : 1,
                                                .run_tasks = run_backwards});
    if (p->scene && options->pauses) flow_allow_pauses(p->scene);
    const flow_behaviour behaviour = {.graph = p->graph}, partner = {.graph = options->partner};
    const flow_field_def rock[] = {{.name = "position", .type = FLOW_VEC3},
                                   {.name = "mass", .type = FLOW_NUMBER}};
    const flow_prefab_def prefabs[] = {
        {.name = "unit", .behaviours = &behaviour, .behaviour_count = 1},
        {.name = "chief", .extends = "unit", .properties = rock + 1, .property_count = 1},
        {.name = "rock", .properties = rock, .property_count = FLOW_COUNT_OF(rock)},
        {.name = "stranger", .behaviours = &partner, .behaviour_count = 1},
        {.name = "hybrid", .extends = "unit", .behaviours = &partner, .behaviour_count = 1}};
    for (size_t i = 0; i < (options->partner ? HYBRID : ROCK); i++)
        if (!p->scene || !note_failure(p, flow_define_prefab(p->scene, &prefabs[i], NULL)))
            return false;
    if (options->seed % 4 == 1 && !declare_short_events(p)) return false;
    if (p->latecomer && !define_latecomer(p)) return false;
    attach_host(p);
    return !options->link || note_failure(p, options->link(p->scene, options->user));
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
    /* Another entity's failure waits for this scene's next call, and is no part of a save. */
    if (p->scene->failure.status != FLOW_OK) observe(p, "waiting", flow_destroy(p->scene, 0));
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

static flow_status send_pausing(player *p, flow_entity to, flow_event event,
                                const flow_value *args) {
    flow_pause *pause = &p->pause;
    int32_t result = flow_start_send(p->scene, to, event, args, pause);
    if (result == FLOW_SEND_DECLINED) return flow_send(p->scene, to, event, args);
    for (uint32_t pauses = 1; result >= FLOW_FIRST_TOKEN; pauses++) {
        flow_value outputs[FLOW_PAUSE_WORDS] = {{0}};
        flow_call call = {pause->words[0].entity, pause->function, pause->words + 1, outputs};
        flow_status status = answer(p->scene, &call, p);
        memcpy(pause->words, outputs, sizeof outputs);
        p->result.reached |= (uint32_t)(pauses == 2) << REACH_PAUSE;
        if (status != FLOW_OK || (to + pauses) % 8 == 0)
            return flow_finish_send(p->scene, pause, status);
        result = flow_resume_send(p->scene, pause);
    }
    return result == FLOW_SEND_ENDED ? FLOW_OK : flow_finish_send(p->scene, pause, FLOW_OK);
}

static void send_one(player *p) {
    flow_event event = some_event(p);
    if (!event) return;
    flow_value args[FLOW_MAX_WORDS];
    fill_pins(p, &p->tape, flow_describe_event(p->scene, event)->values, args);
    flow_entity to = some_entity(p, &p->tape);
    observe(p, "send",
            !one_in(&p->tape, 2) ? flow_post(p->scene, to, event, args)
            : p->options->pauses ? send_pausing(p, to, event, args)
                                 : flow_send(p->scene, to, event, args));
}

/* Runs of one event, which executors may take in bursts. A long one goes to the entities in turn.
 * Returns how many words they fill. */
static size_t write_records(player *p, flow_value *records) {
    size_t words = 0;
    flow_event event = some_event(p);
    bool is_long = !p->options->brief && one_in(&p->tape, p->options->many ? 4 : 16);
    uint32_t count = roll(&p->tape, is_long ? MAX_BURST : MAX_RECORDS);
    if (is_long && count >= LONG_BURST && flow_count(p->scene, UNIT) >= 2 * LONG_BURST)
        p->result.reached |= reached_by_burst(p->scene, UNIT, event);
    for (uint32_t i = count; event && i > 0; i--) {
        flow_pins pins = flow_describe_event(p->scene, event)->values;
        flow_value *head = &records[words];
        *head = (flow_value){.head = {event, 0}};
        for (size_t k = 0; k < pins.count; k++)
            head->head.words += flow_type_words(pins.items[k].type);
        head[1].entity = is_long ? p->known[i % p->known_count] : some_entity(p, &p->tape);
        fill_pins(p, &p->tape, pins, head + 2);
        words += 2 + head->head.words;
        if (!is_long && one_in(&p->tape, 4)) event = some_event(p);
    }
    return words;
}

static void note_runaway(player *p, const char *message) {
    observe(p, "runaway", flow_name_hash(strrchr(message, ':'))); /* a stripped blob has no lines */
    p->result.runaways[strstr(message, "follows") ? RUNAWAY_SENDS : RUNAWAY_LOOPS] = true;
}

static void change_the_game(player *p) {
    static const double scales[] = {0, 0.5, 1, 2.5};
    for (uint32_t i = one_in(&p->tape, 4) ? 4 : 0; i > 0; i--) {
        flow_entity entity = some_entity(p, &p->tape);
        observe(p, "scale", flow_set_time_scale(p->scene, entity, PICK(&p->tape, scales)));
    }
    if (one_in(&p->tape, 3)) change_listeners(p);
    if (one_in(&p->tape, 4)) ask_for_column(p);
    if (one_in(&p->tape, 8) && (p->latecomer || define_latecomer(p))) spawn_one(p, p->latecomer);
    /* Whichever event starts a sparse tick then does so in every row. */
    flow_event event = some_event(p);
    if (!event || !p->options->many || !one_in(&p->tape, 4)) return;
    flow_value args[FLOW_MAX_WORDS];
    fill_pins(p, &p->tape, flow_describe_event(p->scene, event)->values, args);
    observe(p, "broadcast", flow_broadcast(p->scene, flow_name_hash("random"), event, args));
}

static flow_executor executor_of(player *p) {
    return flow_scene_executor(p->scene, UNIT, flow_name_hash(flow_graph_name(p->graph)));
}

static void play_frame(player *p) {
    static const double steps[] = {0.1, 0.1, 1.0 / 60, 0.25, 0};
    for (uint32_t i = roll(&p->tape, 6); i > 0; i--) send_one(p);
    fire_clip(p);
    if (p->fickle) change_the_game(p);
    if (one_in(&p->tape, 4)) spawn_one(p, UNIT);
    if (one_in(&p->tape, 4))
        observe(p, "destroy", flow_destroy(p->scene, some_entity(p, &p->tape)));
    flow_value records[MAX_BURST * (2 + FLOW_MAX_WORDS)];
    size_t words = write_records(p, records);
    flow_status status = flow_update_with(p->scene, PICK(&p->tape, steps), records, words);
    observe(p, "update", status);
    const flow_error *error = flow_scene_error(p->scene);
    if (status != FLOW_OK) p->result.places += flow_hash(error->message, error->cause);
    if (status == FLOW_ERROR_BUDGET) note_runaway(p, flow_scene_error(p->scene)->message);
    if (one_in(&p->tape, 4)) observe(p, "checksum", flow_checksum(p->scene));
    p->result.executors |= 1U << executor_of(p);
    if (p->options->sought)
        p->result.reached |= reached_by_scene(p->scene, ~p->options->sought | p->result.reached);
}

/* What the checksum leaves out: variables, the sign of zero and the random streams. */
static void observe_entities(player *p) {
    const flow_property_info *info;
    for (uint32_t i = 0; i < p->known_count; i++) {
        flow_prefab prefab = flow_prefab_of(p->scene, p->known[i]);
        flow_value value[FLOW_MAX_VALUE_WORDS] = {{0}};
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
    for (uint32_t i = 0; i < units + 5; i++) spawn_one(p, i < 3 ? ROCK : i < 5 ? CHIEF : UNIT);
    for (uint32_t i = p->options->partner ? 2 + roll(&p->tape, 24) : 0; i > 0; i--)
        spawn_one(p, one_in(&p->tape, 2) ? STRANGER : HYBRID);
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
    p->result.first_executor = executor_of(p);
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
    const char *fault = options->brief ? NULL : flow_counts_fault(p->scene);
    if (fault) p->result.refused = !note_failure(p, flow_fail(p->scene, fault));
}

play_result play(flow_graph *graph, const play_options *options) {
    player p = {.graph = graph, .options = options, .tape = {flow_mix(~options->seed)}};
    p.watches = one_in(&p.tape, 4) && !options->unwatched ? 0x492492 : 0; /* every third */
    /* An event that nobody listens to takes a shorter way. */
    p.listens = one_in(&p.tape, 2) ? UINT32_MAX : roll(&p.tape, UINT32_MAX);
    p.fickle = one_in(&p.tape, 2);
    p.result.refused = !open_scene(&p);
    if (!p.result.refused) play_frames(&p);
    flow_scene_free(p.scene);
    return p.result;
}
