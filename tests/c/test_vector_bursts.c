/* Bursts that machine code runs four records at a time must do what the stepped executor does with
 * single events. */
#include "base/cpu.h"
#include "base/hash.h"
#include "scene/linker/units.h"
#include "scene/storage/layout.h"
#include "stage.h"

#include <stdlib.h>

enum { CROWD = 300, RECORDS = 4000, SIZE = 6, WORDS = RECORDS * SIZE };

/* A blow reads what no handler stores. A parry reads `health`, which it also stores. */
#define HANDLER(event, read)                                                                       \
    "'" event "': {'type': 'on', 'event': '" event "', 'out': '" event "_lives'},"                 \
    "'" event "_lives': {'type': 'branch', 'condition': {'expr': 'self.health > 0'},"              \
    "  'yes': ['" event "_hurt', '" event "_count', '" event "_mark', '" event "_sign',"           \
    "          '" event "_fatal']},"                                                               \
    "'" event "_hurt': {'type': 'set', 'property': 'health', 'value': {'expr': 'self.health - "    \
    "select(" event ".sharp, " event ".amount, random()) * (0.01 * " read " + 1)'}},"              \
    "'" event "_count': {'type': 'set', 'property': 'sum', 'value': {'expr': 'self.sum * 3 "       \
    "+ " event ".n + " event ".by.rank'}},"                                                        \
    "'" event "_mark': {'type': 'set', 'property': 'marked',"                                      \
    "  'value': {'expr': 'self.marked ~= " event ".sharp'}},"                                      \
    "'" event "_sign': {'type': 'set', 'property': 'last',"                                        \
    "  'value': {'expr': 'select(self.marked, self, " event ".by)'}},"                             \
    "'" event "_fatal': {'type': 'branch', 'condition': {'expr': 'self.health <= 0'},"             \
    "  'yes': '" event "_tell'},"                                                                  \
    "'" event "_tell': {'type': 'send', 'event': 'fell'}"
#define VALUES                                                                                     \
    "[{'name': 'by', 'type': 'entity'}, {'name': 'amount', 'type': 'number'},"                     \
    " {'name': 'sharp', 'type': 'bool'}, {'name': 'n', 'type': 'int'}]"

/* clang-format off */
static const char fighter[] =
    "'properties': {'health': {'type': 'number', 'default': 12}, 'sum': {'type': 'int'},"
    "  'marked': {'type': 'bool'}, 'last': {'type': 'entity'}, 'rank': {'type': 'int'},"
    "  'reach': {'type': 'vec3'}},"
    "'events': {'blow': " VALUES ", 'parry': " VALUES ", 'fell': []}, 'nodes': {"
    HANDLER("blow", "dot(blow.by.reach, vec3(1, 2, 3))") ","
    HANDLER("parry", "parry.by.health") "}";
/* clang-format on */

static flow_entity crowd[CROWD];
static uint64_t heard;
static size_t falls;

/* It sees the neighbours as the records so far have left them, and changes what the next will read.
 */
static flow_status revive(flow_scene *scene, const flow_message *message, void *user) {
    (void)user;
    for (size_t i = 0; i < CROWD; i++)
        if (flow_alive(scene, crowd[i]))
            heard = flow_mix(heard + (uint32_t)stage_get(crowd[i], "sum").integer);
    if (++falls % 4) stage_set(message->self, "health", NUMBER(12));
    stage_set(message->self, "rank", INT(falls));
    return FLOW_OK;
}

static void set_up(flow_executor executor) {
    stage_renew((flow_scene_def){0});
    stage_executor = executor;
    stage_prefab("fighter", GRAPH("fighter", fighter));
    OK(DEFINE(.name = "rock"));
    OK(flow_listen(stage, flow_find_event(stage, "fell"), revive, NULL, NULL));
    for (int i = 0; i < CROWD; i++) {
        if (i == CROWD - 10) stage_spawn("rock"); /* the last few are then not in order */
        crowd[i] = stage_spawn("fighter");
        stage_set(crowd[i], "rank", INT(-i));
        OK(flow_set(stage, crowd[i], flow_find_property(stage, "reach"),
                    LIST(flow_value, NUMBER(i % 3), NUMBER(i % 5), NUMBER(i % 7))));
    }
    OK(flow_destroy(stage, crowd[CROWD - 1]));
    heard = falls = 0;
}

/* Some name one entity within four records, or the target of the record before, or nobody. Bits
 * that a value does not use are set. */
static void write_records(flow_value *records) {
    for (size_t i = 0; i < RECORDS; i++) {
        flow_value *at = records + i * SIZE;
        uint64_t dice = flow_mix(i + 1);
        const char *event = i % 1000 < 700 && i % 333 ? "blow" : "parry";
        at[0] = (flow_value){.head = {flow_find_event(stage, event), SIZE - 2}};
        at[1].entity = i > 2 && dice % 29 == 0 ? (at - (1 + i % 3) * SIZE)[1].entity
                                               : crowd[(dice >> 8) % CROWD];
        at[2].entity = i % 53 == 0   ? 0
                       : i % 59 == 0 ? crowd[CROWD - 10] - 1
                       : i % 7 == 0  ? (at - SIZE)[1].entity
                                     : crowd[(dice >> 24) % CROWD];
        at[3] = NUMBER((double)(dice >> 40 & 15) / 8);
        at[4].bits = at[5].bits = UINT64_MAX;
        at[4].boolean = dice >> 50 & 1;
        at[5].integer = (int32_t)(dice >> 32);
    }
}

static flow_status count_vector_bursts(void *count, flow_unit unit, const flow_lir *f) {
    bool scatters = false;
    for (uint32_t i = 0; i < f->ops.count; i++)
        scatters |= f->ops.items[i].code == FLOW_LIR_SCATTER;
    *(int *)count += scatters && unit.kind == FLOW_UNIT_BURST;
    return FLOW_OK;
}

static void expect_vectors(void) {
    flow_prefab prefab = flow_find_prefab(stage, "fighter");
    assert_int_equal(flow_scene_executor(stage, prefab, stage_name("fighter")), FLOW_MACHINE_CODE);
    flow_lir f = {.allocator = stage_allocator};
    int count = 0;
    OK(flow_each_unit(stage, stage->tables.items[prefab]->attachments, 0, false, &f,
                      count_vector_bursts, &count));
    flow_lir_free(&f);
    assert_int_equal(count, 2);
}

static void compare(bool as_timers, bool as_columns) {
    if (!flow_cpu_has_avx2()) skip();
    flow_value *records = calloc(WORDS, sizeof *records); /* where a sanitizer sees a read past */
    set_up(FLOW_STEPPED);
    write_records(records);
    for (const flow_value *at = records; at < records + WORDS; at += SIZE)
        OK(flow_send(stage, at[1].entity, at->head.event, at + 2));
    uint64_t expected = flow_checksum(stage) ^ heard;
    assert_in_range(falls, 50, RECORDS / 10);

    set_up(FLOW_DEFAULT_EXECUTOR);
    flow_table *table = stage->tables.items[flow_find_prefab(stage, "fighter")];
    for (uint32_t i = FLOW_FIXED_COLUMNS; as_columns && i < table->column_count; i++)
        OK(flow_make_columns(stage, table, i, 1));
    for (const flow_value *at = records; as_timers && at < records + WORDS; at += SIZE)
        OK(flow_after(stage, 1, at[1].entity, at->head.event, at + 2));
    OK(flow_update_with(stage, 1, records, as_timers ? 0 : WORDS));
    free(records);
    assert_int_equal(flow_checksum(stage) ^ heard, expected);
    expect_vectors();
}

static void outside_events_agree(void **state) {
    (void)state;
    compare(false, false);
}

static void timers_agree(void **state) {
    (void)state;
    compare(true, false);
}

static void cells_that_are_columns_agree(void **state) {
    (void)state;
    compare(false, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(outside_events_agree),
        STAGE_TEST(timers_agree),
        STAGE_TEST(cells_that_are_columns_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
