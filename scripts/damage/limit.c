/* fighter.flow, written in C. */
#include "lib/inbox.h"

static flow_property health, max_health, shield, max_shield, armour, critical_chance, kills;
static flow_event died, respawn;
static inbox box;

TICK(fight) {
    double *healths = COLUMN(health), *shields = COLUMN(shield);
    const double *max_healths = COLUMN(max_health), *max_shields = COLUMN(max_shield);
    const double *armours = COLUMN(armour), *chances = COLUMN(critical_chance);
    int32_t *tallies = COLUMN(kills);
    EACH_LETTER(item, box) {
        uint32_t row, attacker;
        TRY(find_row(scene, rows, item->self, &row));
        if (item->event == respawn) {
            healths[row] = max_healths[row];
            shields[row] = max_shields[row];
            continue;
        }
        if (healths[row] <= 0) continue;

        /* Critical hits, shields and piercing are toss-ups, so they are arithmetic. */
        TRY(find_row(scene, rows, item->args[0].entity, &attacker));
        double damage = item->args[1].number * (1 + (draw_row(rows, row) < chances[attacker]));
        double soaked = smaller(shields[row], damage);
        shields[row] -= soaked;
        damage -= soaked;
        double blunted = !item->args[2].boolean & (damage > 0);
        healths[row] -= larger(damage - armours[row] * blunted, blunted);
        if (healths[row] > 0) continue;

        tallies[attacker]++;
        TRY(flow_send(scene, item->self, died, item->args));
        TRY(flow_after(scene, 3, item->self, respawn, NULL));
    }
    return FLOW_OK;
}

static const flow_behaviour_def fighter = {
    .name = "fighter",
    PROPERTIES(NUMBER("health", 100), NUMBER("max_health", 100), NUMBER("shield", 0),
               NUMBER("max_shield", 0), NUMBER("armour", 0), NUMBER("critical_chance", 0.1),
               FIELD("kills", INT)),
    EVENTS(
        {"hit", PINS({"attacker", FLOW_ENTITY}, {"amount", FLOW_NUMBER}, {"piercing", FLOW_BOOL})},
        {"died", PINS({"killer", FLOW_ENTITY})}, {.name = "respawn"}),
    HANDLERS(KEEP(hit, 3, box), KEEP(respawn, 0, box)),
    .ticks[FLOW_PHASE_TICK].rows = fight,
};

BEHAVIOURS(&fighter)

flow_status flowbench_start(flow_scene *scene) {
    health = flow_find_property(scene, "health");
    max_health = flow_find_property(scene, "max_health");
    shield = flow_find_property(scene, "shield");
    max_shield = flow_find_property(scene, "max_shield");
    armour = flow_find_property(scene, "armour");
    critical_chance = flow_find_property(scene, "critical_chance");
    kills = flow_find_property(scene, "kills");
    died = flow_find_event(scene, "died");
    respawn = flow_find_event(scene, "respawn");
    return start_inboxes(scene);
}
