#include "grammar.h"

enum {
    FULL = IN_HANDLER | IN_PART,
    ACTING = FULL | IN_VECTOR | IN_BATCH | IN_UPDATE,
    STATEFUL = FULL | IN_BATCH | IN_UPDATE,
    ANY = ACTING | IN_EFFECT,
    SCALAR = ANY & ~IN_VECTOR,
    SEARCHING = FULL | IN_BATCH | IN_EFFECT
};

/* clang-format off */
const char declarations[] =
    "`flow`: 1,\n"
    "`enums`: {`hue`: [`red`, `green`, `blue`]}, `constants`: {`third`: 0.3, `few`: 3, `north`: [0, 1, 0]},\n"
    "`tables`: {`paints`: {`key`: `hue`, `columns`: [{`name`: `hue`, `type`: `hue`}, {`name`: `price`, `type`: `number`},\n"
    "    {`name`: `shade`, `type`: `vec3`}, {`name`: `wet`, `type`: `bool`}],\n"
    "    `rows`: [[`blue`, 2.5, [0, 0, 1], true], [`red`, -1, [1, 0.5, 0], false], [`green`, 7, [0, 3, 0], true]]},\n"
    "  `ranks`: {`key`: [`level`, `armed`], `columns`: [{`name`: `level`, `type`: `int`}, {`name`: `armed`, `type`: `bool`}, {`name`: `pay`, `type`: `int`}],\n"
    "    `rows`: [[2, true, 1], [2, false, 2], [0, true, 3], [0, false, -4], [-1, true, 5], [-1, false, 0], [1, true, 1], [1, false, 8], [3, false, 9]]}},\n"
    "`properties`: {`health`: {`type`: `number`, `default`: 10}, `speed`: {`type`: `number`},\n"
    "  `level`: {`type`: `int`, `default`: 2}, `team`: {`type`: `int`}, `armed`: {`type`: `bool`},\n"
    "  `position`: {`type`: `vec3`}, `heading`: {`type`: `vec3`, `default`: [1, 0, 0]},\n"
    "  `target`: {`type`: `entity`}, `tag`: {`type`: `name`, `default`: `red`},\n"
    "  `title`: {`type`: `text`, `default`: `new`}, `tallies`: {`type`: `list`, `of`: `int`, `default`: [3, 1, 2]},\n"
    "  `track`: {`type`: `list`, `of`: `vec3`}, `marks`: {`type`: `list`, `of`: `bool`, `default`: [false, true]},\n"
    "  `weights`: {`type`: `list`, `of`: `number`, `default`: [0.5]}, `words`: {`type`: `list`, `of`: `name`},\n"
    "  `facing`: {`type`: `quat`}, `poses`: {`type`: `list`, `of`: `quat`},\n"
    "  `mass`: {`type`: `number`, `own`: false}},\n"
    "`events`: {`ping`: [], `hit`: [{`name`: `amount`, `type`: `number`}, {`name`: `who`, `type`: `entity`}],\n"
    "  `mix`: [{`name`: `count`, `type`: `int`}, {`name`: `flag`, `type`: `bool`},\n"
    "    {`name`: `where`, `type`: `vec3`}, {`name`: `word`, `type`: `name`, `default`: `blue`}],\n"
    "  `pack`: [{`name`: `items`, `type`: `list`, `of`: `int`}, {`name`: `note`, `type`: `text`, `default`: `none`}],\n"
    "  `spin`: [{`name`: `turn`, `type`: `quat`}, {`name`: `count`, `type`: `int`}],\n"
    "  `tell`: [{`name`: `amount`, `type`: `number`}, {`name`: `flag`, `type`: `bool`}]},\n"
    "`functions`: {\n"
    "  `act`: {`inputs`: [{`name`: `a`, `type`: `number`}, {`name`: `b`, `type`: `entity`}],\n"
    "    `outputs`: [{`name`: `where`, `type`: `vec3`}, {`name`: `count`, `type`: `int`}]},\n"
    "  `ask`: {`inputs`: [{`name`: `a`, `type`: `int`}], `query`: true,\n"
    "    `outputs`: [{`name`: `value`, `type`: `number`}, {`name`: `flag`, `type`: `bool`}]}},\n"
    "`effects`: {`votes`: {`type`: `int`, `combine`: `sum`}, `harm`: {`type`: `number`, `combine`: `sum`}, `push`: {`type`: `vec3`, `combine`: `average`},\n"
    "  `least`: {`type`: `int`, `combine`: `min`, `default`: 7}, `most`: {`type`: `number`, `combine`: `max`},\n"
    "  `seen`: {`type`: `bool`, `combine`: `any`}, `order`: {`type`: `name`, `combine`: `priority`}, `aim`: {`type`: `quat`, `combine`: `priority`}},\n"
    "`checks`: {`fits`: {`property`: `health`, `at_most`: `speed`}, `owes`: {`property`: `level`, `at_least`: 0}},\n"
    "`node_types`: {`clip`: {`in_events`: [`in`, `halt`], `out_events`: [`began`, `refused`], `later`: [`ended`],\n"
    "  `inputs`: [{`name`: `rate`, `type`: `number`}], `state`: [{`name`: `plays`, `type`: `int`}],\n"
    "  `outputs`: [{`name`: `where`, `type`: `vec3`}, {`name`: `flag`, `type`: `bool`}]}},\n";

const char variables[] =
    "`variables`: {`vb`: {`type`: `bool`}, `vi`: {`type`: `int`, `default`: 3}, `vn`: {`type`: `number`},\n"
    "  `vv`: {`type`: `vec3`}, `ve`: {`type`: `entity`}, `vs`: {`type`: `name`}, `vq`: {`type`: `quat`, `default`: [0, 0.6, 0, 0.8]},\n"
    "  `vk`: {`type`: `list`, `of`: `int`}, `vg`: {`type`: `list`, `of`: `entity`}},\n";

const char part_interface[] =
    "`interface`: {`in_events`: [`in`, `again`], `out_events`: [`left`],\n"
    "  `inputs`: [{`name`: `size`, `type`: `number`}, {`name`: `who`, `type`: `entity`}],\n"
    "  `outputs`: [{`name`: `value`, `type`: `number`}]},\n";

#define POPULATION "{{`prefab`: `unit`|`prefab`: `rock`|`prefab`: `chief`|`behaviour`: `random`|`behaviour`: `random`|`behaviour`: `rnadom`}}"
#define SHAPE "{{|, `center`: $V, `radius`: $N|, `center`: {`expr`: `self.position`}, `radius`: 4|, `min`: $V, `max`: $V|, `min`: [-3, -9, -9], `max`: [4, 9, 9]|, `min`: [4, -9, 9], `max`: [-3, 9, -9]}}"
#define WHERE "{{||, `where`: {`expr`: `$@.each ~= self and $@.each.team == self.team`}" \
    "|, `where`: {`expr`: `$@.each.health > $n or $b`}|, `where`: {`expr`: `$@.each.level <= $i`}" \
    "|, `where`: {`expr`: `distance($@.each.position, self.position) < $n`}}}"
#define MEMBERS POPULATION SHAPE WHERE
#define VALUE ", `value`: {`expr`: `{{$@.each.health|$@.each.speed * $n|$@.each.position.x}}`}"
#define MESSAGE "{{`event`: `ping`|`event`: `hit`, `args`: {`amount`: $N, `who`: $E}" \
    "|`event`: `mix`, `args`: {`count`: $I, `flag`: $B, `where`: $V, `word`: $S}|`event`: `mix`, `args`: {`count`: $I, `flag`: $B, `where`: $V}" \
    "|`event`: `spin`, `args`: {`turn`: $Q, `count`: $I}" \
    "|`event`: `pack`, `args`: {`items`: $K, `note`: $T}" \
    "|`event`: `tell`, `args`: {`amount`: $N, `flag`: $B}|`event`: `tell`, `args`: {`amount`: $N, `flag`: true}}}"
#define PROPERTY "`property`: {{`health`, `value`: $N|`speed`, `value`: $N|`level`, `value`: $I|`armed`, `value`: $B" \
    "|`position`, `value`: $V|`heading`, `value`: $V|`target`, `value`: $E|`tag`, `value`: $S|`team`, `value`: $I|`facing`, `value`: $Q}}"
#define TALLIES "{{`property`: `tallies`|`variable`: `vk`|`property`: `tallies`, `of`: $E}}"
#define PLACE "`index`: {{1|2|{`expr`: `$i % 3 + 1`} }}"
#define SECONDS "`seconds`: {{0|$(0.1$)|$(0.25$)|$(0.3$)|0.30000000000000004|$N}}"
#define KEEP "{{||, `keep_remainder`: true}}"
#define HEARING "{{, `any`: true|, `entity`: `red`}}"
#define OUT ", `out`: $o"
#define HELPER(id, type) "},\n  `$@" id "`: {`type`: " type ", "
#define NEIGHBOURS(id) "{{`prefab`: `unit`|`behaviour`: `random`}}, `radius`: {{1.5|2|3|1.7320508075688772|{`expr`: `self.speed / 3`} }}" \
    "{{|, `where`: {`expr`: `$@" id ".each ~= self`}|, `where`: {`expr`: `$@" id ".each.team ~= self.team`}" \
    "|, `where`: {`expr`: `$@" id ".each ~= self and $@" id ".each.armed == self.armed`}" \
    "|, `where`: {`expr`: `$@" id ".each.tag == self.tag`}|, `where`: {`expr`: `$@" id ".each.level * 2 > $i`} }}"
#define SURVEY(use, type, more) \
    {IN_BATCH, HEAVY | NEARBY, "`set_variable`, `variable`: `vn`, `value`: {`expr`: `vn / 2 + " use "`}" OUT HELPER("q", type) NEIGHBOURS("q") more, "", ""}, \
    {IN_EFFECT, HEAVY | NEARBY, "`affect`, `effect`: `harm`, `value`: {`expr`: `" use "`}" OUT HELPER("q", type) NEIGHBOURS("q") more, "", ""}
#define GIFT "`of`: {`expr`: `{{$@.each|$@.each|$@.each.target|self}}`}, `effect`: {{`harm`, `value`: $N" \
    "|`harm`, `value`: {`expr`: `atan2($@.each.position.y, -1) * $n`}|`push`, `value`: {`expr`: `$@.each.position - $v`}" \
    "|`push`, `value`: {`expr`: `snap($@.each.position - self.position, 0.125)`}|`votes`, `value`: $I" \
    "|`least`, `value`: {`expr`: `$@.each.level + $i`}|`order`, `value`: $S, `priority`: {`expr`: `$@.each.health`} }}"

const node_template several_tweens = {IN_HANDLER, STARTS,
    "`on`, `event`: `spawned`, `out`: [`ta`{{|, `tb`}}{{|, `tc`}}]},\n"
    "  `ta`: {`type`: `tween`, `seconds`: {`expr`: `random_range(0.1, 1.5)`}, `end`: {`expr`: `$n`}, `step`: `sa`, `done`: $o},\n"
    "  `tb`: {`type`: `tween`, `seconds`: {`expr`: `random_range(0.1, 2)`}, `end`: {`expr`: `$n`}, `easing`: `smooth`, `step`: `sb`, `done`: `{{tc|tc.stop|ta.stop}}`},\n"
    "  `tc`: {`type`: `tween`, `seconds`: {{0|$(0.3$)|$(1.5$)}}, `end`: {`expr`: `$n`}, `done`: $o},\n"
    "  `sa`: {`type`: {{`set`, `property`: `health`|`set_variable`, `variable`: `vn`}}, `value`: {`from`: `ta.value`} },\n"
    "  `sb`: {`type`: `set_variable`, `variable`: `vn`, `value`: {`expr`: `tb.value{{| + vn| * self.health}}`}", "", ""};

const node_template plain_tick = {IN_VECTOR, STARTS,
    "`tick`, `out`: `pa`},\n"
    "  `pa`: {`type`: `branch`, `condition`: {`expr`: `{{true|self.armed|self.health < vn|self.level > 1}}`}, `yes`: `pb`, `no`: `pc`},\n"
    "  `pb`: {`type`: `set`, `property`: {{`health`, `value`: {`expr`: `self.health * 0.5 + vn`}|`level`, `value`: {`expr`: `self.level + 1`}|`armed`, `value`: {`expr`: `not self.armed`} }} },\n"
    "  `pc`: {`type`: `set_variable`, `variable`: `vn`, `value`: {`expr`: `{{vn + 1|self.health - vn|min(vn, self.level)}}`}", "", ""};

const node_template node_templates[] = {
    {IN_HANDLER, STARTS, "`on`, `event`: {{`ping`|`ping`|`spawned`|`destroyed`}}" OUT, "", ""},
    {IN_HANDLER, STARTS, "`on`, `event`: `hit`" OUT, "", "n:amount e:who"},
    {IN_HANDLER, STARTS, "`on`, `event`: `mix`" OUT, "", "i:count b:flag v:where s:word"},
    {IN_HANDLER, STARTS | HEAVY | SPREADS, "`on`, `event`: `hit`" HEARING OUT, "", "n:amount e:source"},
    {IN_HANDLER, STARTS, "`on_change`, `property`: {{`health`|`speed`|`vn`}}" OUT, "", "n:value n:previous"},
    {IN_HANDLER, STARTS, "`on_change`, `property`: `position`" OUT, "", "v:value v:previous"},
    {IN_HANDLER, STARTS | HEAVY | SPREADS, "`on_change`, `property`: `level`" HEARING OUT, "", "i:value e:source"},
    {IN_HANDLER | IN_VECTOR | IN_BATCH, STARTS, "`tick`{{|||, `start_on`: false}}" OUT, "start stop", "n:dt"},
    {IN_EFFECT, STARTS, "`tick`, `phase`: `effect`" OUT, "start stop", "n:dt"},
    {IN_UPDATE, STARTS, "`tick`, `phase`: `update`" OUT, "start stop", "n:dt"},
    {IN_HANDLER, STARTS, "`on`, `event`: `pack`" OUT, "", "k:items t:note"},
    {IN_HANDLER, STARTS, "`on_change`, `property`: {{`tallies`|`vk`}}" OUT, "", "k:value k:previous"},
    /* What a state begins must be its own, so only what is outside all states leads into the region. */
    {IN_HANDLER, STARTS, "`state_machine`, `initial`: `{{calm|busy}}`, {{|`property`: `tag`, }}`states`: {"
        "`calm`: {`exit`: $o, `transitions`: [{`on`: `hit`, `if`: $B, `to`: `{{busy|blue}}`}, {`after`: {{0.2|$N}}, `to`: `busy`, `out`: $o}]},"
        " `busy`: {`enter`: `$@t`, `initial`: `red`, `transitions`: [{ {{`on`: `ping`|`when`: $B|`after`: 0.3}}, `to`: `calm`}], `states`: {"
        "`red`: {`enter`: `$@w`, `transitions`: [{ {{`on`: `hit`|`when`: $B}}, `to`: `blue`}]},"
        " `blue`: {`enter`: `$@d`, `tick`: `$@s`, `transitions`: [{`on`: `mix`, `to`: `{{blue|red|busy}}`}]} } } }"
        HELPER("t", "`timer`") "`seconds`: 0.15, `out`: `$@s`" HELPER("w", "`tween`") "`seconds`: 0.25, `step`: `$@s`"
        HELPER("d", "`delay`") "`seconds`: 0.1, `done`: `$@.{{calm|red}}`"
        HELPER("s", "`set`") "`property`: `speed`, `value`: $N", "", "s:state b:busy b:blue n:amount n:dt"},
    {IN_HANDLER, STARTS, "`on`, `event`: `spin`" OUT, "", "q:turn i:count"},
    {IN_HANDLER, STARTS, "`on_change`, `property`: {{`facing`|`vq`}}" OUT, "", "q:value q:previous"},
    {IN_PART, STARTS, "`input`, `out_events`: {`in`: $o, `again`: $o}", "", "n:size e:who"},

    {ACTING, 0, "`set`, " PROPERTY OUT, "", ""},
    {ACTING, 0, "`set`, " PROPERTY OUT, "", ""},
    {ACTING, 0, "`set`, " PROPERTY OUT, "", ""},
    {FULL, 0, "`set`, `of`: $E, " PROPERTY OUT, "", ""},
    {ACTING, 0, "`set_variable`, `variable`: {{`vb`, `value`: $B|`vi`, `value`: $I|`vn`, `value`: $N"
                "|`vv`, `value`: $V|`ve`, `value`: $E|`vs`, `value`: $S|`vq`, `value`: $Q}}" OUT, "", ""},
    {ANY, INFERRED, "`let`, `value`: {`expr`: `$n`}" OUT, "", "n:value"},
    {ANY, INFERRED, "`let`, `value`: {`expr`: `$v`}" OUT, "", "v:value"},
    {ANY, 0, "`branch`, `condition`: $B, `yes`: $o{{|, `no`: $o}}", "", ""},
    {ANY, 0, "`branch`, `condition`: {`expr`: `{{$n < $n|self.health > 8|self.level ~= 1}}`}, `yes`: $o, `no`: $o", "", ""},
    {ANY, 0, "`sequence`" OUT, "", ""},
    {ANY, 0, "`switch`, `value`: {`expr`: `$i`}, `cases`: {`0`: $o, `2`: $o}, `default`: $o", "", ""},
    {ANY, 0, "`switch`, `value`: {`expr`: `$s`}, `cases`: {`red`: $o, `blue`: $o}", "", ""},
    {ANY, 0, "`random_branch`, `choices`: [{`weight`: $N, `out`: $o}, {`weight`: 2, `out`: $o}]", "", "i:index"},
    {ACTING, 0, "`send`, {{|`to`: $E, }}" MESSAGE OUT, "", ""},
    {ACTING, 0, "`post`, {{|`to`: $E, }}" MESSAGE OUT, "", ""},
    {STATEFUL, HEAVY | SPREADS, "`broadcast`, `behaviour`: {{`random`|`random`|`random`|`radom`}}, " MESSAGE OUT, "", ""},
    {STATEFUL, 0, "`schedule`, {{|`to`: $E, }}" SECONDS "{{|, `repeat`: $B}}, " MESSAGE OUT, "", ""},
    {STATEFUL, 0, "`unschedule`, `event`: {{`ping`|`hit`|`tell`}}{{|, `to`: $E}}" OUT, "", ""},
    {STATEFUL, 0, "`destroy`{{|, `entity`: $E|, `entity`: $E}}" OUT, "", ""},
    {STATEFUL, 0, "`branch`, `condition`: {`expr`: `{{random() < 0.1|self.health > 8|not alive(self.target)}}`}, `yes`: `$@d`, `no`: $o"
        HELPER("d", "`destroy`") "`out`: $o", "", ""},
    {FULL, 0, "`branch`, `condition`: {`expr`: `alive(self.target)`}, `yes`: [`$@d`, `$@b`], `no`: $o"
        HELPER("d", "`destroy`") "`entity`: {{$E|{`expr`: `self.target`} }}"
        HELPER("b", "`branch`") "`condition`: {`expr`: `alive(self.target)`}, `yes`: $o, `no`: $o", "", ""},
    {IN_BATCH, HEAVY | NEARBY, "`branch`, `condition`: {`expr`: `$@q.value > {{1|4}}`}, `yes`: `$@d`, `no`: $o" HELPER("d", "`destroy`") "`out`: $o"
        HELPER("q", "`count`") "`prefab`: {{`unit`|`chief`|`rock`}}, `radius`: {{1.5|4}}", "", ""},
    {FULL, HEAVY | SPREADS, "`spawn`, `prefab`: {{`rock`|`rock`|`unit`}}, `properties`: {`position`: $V}" OUT, "", "e:entity"},
    {FULL, HEAVY | SPREADS, "`spawn`, `prefab`: {`expr`: `select($b, 'rock', {{'unit'|'unit'|$s}})`}, `properties`: {`position`: $V}" OUT, "", "e:entity"},
    {ACTING, 0, "`set`, `properties`: {`health`: $N, `speed`: {`expr`: `self.health`}, `heading`: $V}" OUT, "", ""},
    {FULL, 0, "`set`, `of`: $E, `properties`: {`level`: $I, `target`: $E}" OUT, "", ""},
    {FULL, 0, "`call`, `name`: `act`, `args`: {`a`: $N, `b`: $E}" OUT, "", "v:where i:count"},
    {FULL, 0, "`enable`, `behaviour`: {{`random`|`random`|`random`|`rock`}}, `of`: $E, `on`: $B" OUT, "", ""},
    {FULL, 0, "`set_name`, `name`: $S{{|, `of`: $E}}" OUT, "", ""},
    {FULL | IN_EFFECT, 0, "`log`, `message`: `note`, `args`: {`a`: {`expr`: `$i`}, `b`: {`expr`: `{{$b|$s|$n}}`}}" OUT, "", ""},
    {ACTING, 0, "`once`" OUT, "reset", "b:open"},
    {ACTING, 0, "`gate`{{|, `start_open`: false}}" OUT, "open close toggle", "b:open"},
    {ACTING, 0, "`flip_flop`, `a`: $o, `b`: $o", "", ""},
    {ACTING, 0, "`counter`, `limit`: {{2|3|$I}}, `reached`: $o" OUT, "reset", "i:count"},
    {ACTING, 0, "{{`counter`|`do_n`}}, `limit`: {{2|{`expr`: `self.level`} }}" OUT, "reset", "i:remaining"},
    {ACTING, 0, "`do_n`, `limit`: {{2|$I}}" OUT, "reset", "i:count"},
    {STATEFUL, 0, "`multi_gate`, `order`: {{`in_order`|`random`}}, `loop`: {{true|false}}, `outs`: [$o, $o, $o]", "reset", "i:index"},
    {ACTING, 0, "`wait_all`, `events`: [$~]" OUT, "other other reset", ""},
    {ACTING, 0, "`cooldown`, " SECONDS KEEP ", `blocked`: $o" OUT, "reset", "n:remaining b:open"},
    {ACTING, INFERRED, "`delay`, " SECONDS KEEP ", `args`: {`who`: {`expr`: `$e`}, `x`: {`expr`: `$n`}}, `done`: $l", "restart cancel", "e:who n:x n:remaining b:running"},
    {STATEFUL, 0, "`sequence`, `out`: [{{`$@d.cancel_one`, `$@d`|`$@d`, `$@d.cancel_one`}}, `$@v`]"
        HELPER("v", "`set_variable`") "`variable`: `vn`, `value`: {`from`: `$@d.remaining`}" OUT
        HELPER("d", "`delay`") "`seconds`: {{0.1|0.3}}, {{`key`: {`expr`: `self.level % 3`}, `which`: {`expr`: `random_int(0, 2)`}"
        "|`key`: {`expr`: `self.target`}|`key`: {`expr`: `self.tag`}, `which`: `red`}}, `done`: $l", "", ""},
    {FULL | IN_UPDATE, 0, "`set_time_scale`, {{|`of`: $E, }}`scale`: {{0|0.5|1|3|$N}}" OUT, "", ""},
    {STATEFUL, INFERRED, "`debounce`, " SECONDS ", `args`: {`x`: {`expr`: `$i`}}, `done`: $l", "cancel", "i:x n:remaining"},
    {STATEFUL, 0, "`timer`, `seconds`: $({{0.05|0.2|0.3}}$), `out`: $l", "stop", "n:remaining b:running"},
    {FULL | IN_BATCH, INFERRED, "`tween`, " SECONDS KEEP ", `start`: {{$(-1.5$)|{`expr`: `$n`}}}, `end`: {{$(4$)|{`expr`: `$n`}}}, `easing`: `{{linear|quad_in|quad_out|quad_in_out"
        "|cubic_in|cubic_out|cubic_in_out|sine_in|sine_out|sine_in_out|back_in|back_out|back_in_out|bounce_out|smooth}}`, `step`: $o, `done`: $o", "stop", "n:value n:remaining b:running"},
    {FULL, INFERRED, "`tween`, " SECONDS ", `start`: {`expr`: `$v`}, `end`: {`expr`: `$v`}, `step`: $o", "stop", "v:value"},
    {FULL | IN_BATCH, INFERRED, "`tween`, " SECONDS ", `start`: {`expr`: `$q`}, `end`: {`expr`: `$q`}, `step`: $o", "stop", "q:value"},
    {FULL | IN_EFFECT | IN_UPDATE, 0, "`repeat`, `count`: {{2|{`expr`: `$i % 4`}}}, `body`: $o, `done`: $o", "stop", "i:index"},
    {FULL | IN_EFFECT, HEAVY, "`for_each`, " MEMBERS ", `body`: $o, `done`: $o", "stop", "e:each"},
    {STATEFUL, INFERRED, "`request`, `checks`: [{{|`fits`|`fits`, `owes`}}], `args`: {`x`: {`expr`: `$n`}}, `steps`: [{`property`: `level`, `add`: $I},"
        " {`of`: $E, `property`: {{`health`, `add`: $N|`position`, `add`: $V|`armed`, `expect`: $B, `set`: $B|`tag`, `set`: $S|`facing`, `set`: $Q|`facing`, `expect`: [0, 0, 0, 1], `set`: $Q}}}],"
        " `accepted`: $l, `rejected`: $l" OUT, "", "n:x"},
    {FULL, 0, "`clip`, `args`: {`rate`: $N}, `out_events`: {`began`: $o, `refused`: $o, `ended`: $l}", "halt", "v:where b:flag"},
    {IN_HANDLER, 0, "`subgraph`, `file`: `part.flow`, `args`: {`size`: $N, `who`: $E}, `out_events`: {`left`: $o}", "again", "n:value"},
    {IN_EFFECT, 0, "`affect`, {{|`of`: $E, }}`effect`: {{`harm`, `value`: $N|`push`, `value`: $V|`least`, `value`: $I|`votes`, `value`: $I}}" OUT, "", ""},
    {IN_EFFECT, 0, "`affect`, `of`: $E, `effect`: {{`most`, `value`: $N|`seen`, `value`: $B|`order`, `value`: $S, `priority`: $N|`aim`, `value`: $Q, `priority`: $N}}" OUT, "", ""},

    {FULL | IN_UPDATE, 0, "{{`set`, `property`: `title`, `value`: $T|`set`, `property`: `tallies`, `value`: $K|`set`, `property`: `track`, `value`: $P|`set`, `property`: `poses`, `value`: $R"
        "|`set_variable`, `variable`: `vk`, `value`: $K|`set_variable`, `variable`: `vg`, `value`: $G}}" OUT, "", ""},
    {FULL | IN_UPDATE, 0, "`append`, {{`property`: `tallies`, `value`: $I|`variable`: `vk`, `value`: $I|`property`: `track`, `value`: $V|`variable`: `vg`, `value`: $E|`property`: `poses`, `value`: $Q}}" OUT, "", ""},
    {FULL, 0, "{{`append`|`remove`|`insert`, `index`: 1}}, `property`: {{`marks`, `value`: $B|`weights`, `value`: $N|`words`, `value`: $S}}" OUT, "", ""},
    {FULL, 0, "{{`sort`|`shuffle`}}, `property`: {{`marks`|`weights`|`words`}}" OUT, "", ""},
    {FULL, 0, "{{`insert`|`set_item`}}, " TALLIES ", " PLACE ", `value`: $I" OUT, "", ""},
    {FULL, 0, "`remove`, " TALLIES "{{|, `index`: 1|, `value`: $I}}" OUT, "", "i:item"},
    {FULL, 0, "{{`shuffle`|`shuffle`|`clear`|`sort`, `descending`: $B|`sort`, `by`: {`expr`: `$@.each % 2 + $n`} }}, " TALLIES OUT, "", ""},
    {FULL, 0, "`sort`, {{`property`: `track`|`variable`: `vg`|`variable`: `vg`, `by`: {`expr`: `$@.each.tag`} }}" OUT, "", ""},
    {FULL | IN_EFFECT | IN_UPDATE, INFERRED, "`for_each`, `list`: {`expr`: `$k`}{{|, `where`: {`expr`: `$@.each > $i`} }}, `body`: $o, `done`: $o", "stop", "i:each i:index"},
    {FULL | IN_EFFECT, INFERRED, "`let`, `value`: {`expr`: `$k`}" OUT, "", "k:value"},
    {FULL, INFERRED, "`delay`, " SECONDS ", `args`: {`items`: {`expr`: `$k`}, `note`: {`expr`: `$t`}}, `done`: $l", "restart cancel", "k:items t:note"},
    {FULL | IN_EFFECT, 0, "`log`, `message`: $T, `args`: {`a`: {`expr`: `{{$k|$p|$g}}`}}" OUT, "", ""},
    {FULL, HEAVY | SPREADS, "`spawn`, `prefab`: `unit`, `properties`: {`tallies`: $K, `title`: $T}" OUT, "", "e:entity"},

    SURVEY("$@q.value", "`count`", ""),
    SURVEY("{{$@q.value|$@q.entity.health|$@q.entity.position.z|atan2($@q.entity.position.y, -1)}}", "`nearest`", ""),
    SURVEY("$@q.value", "{{`sum`|`average`|`minimum`|`maximum`}}", ", `value`: {`expr`: `$@q.each.{{speed|position.x}} * $n`}"),
    {IN_EFFECT, HEAVY | NEARBY, "`for_each`, " NEIGHBOURS("") ", `body`: `$@a`, `done`: $o" HELPER("a", "`affect`") GIFT, "", ""},
    {IN_EFFECT, HEAVY | NEARBY, "`for_each`, " NEIGHBOURS("") ", `body`: `$@b`, `done`: $o"
        HELPER("b", "`branch`") "`condition`: {`expr`: `$@.each.health < $n`}, `yes`: `$@a`, `no`: `$@c`" HELPER("a", "`affect`") GIFT
        HELPER("c", "`affect`") "`effect`: `harm`, `of`: {`from`: `$@q.entity`}, `value`: {`expr`: `$@q.entity.position.x`}"
        HELPER("q", "`nearest`") "`center`: {`expr`: `$@.each.position`}, " NEIGHBOURS("q"), "", ""},
    {IN_BATCH | IN_UPDATE, NEARBY, "`set`, `property`: {{`team`, `value`: {`expr`: `(self.team + 1) % 3`}|`armed`, `value`: $B"
        "|`position`, `value`: {`expr`: `self.position * vec3(1, -1, 1)`}|`position`, `value`: {`expr`: `self.position + vec3(random(), 0, 0)`} }}" OUT, "", ""},
    {IN_UPDATE, NEARBY, "`set`, `property`: `health`, `value`: {`expr`: `effects.harm + effects.push.x + effects.least`}" OUT, "", ""},

    {ANY, QUERY, "{{`add`|`sub`|`mul`|`div`|`min`|`max`}}, `a`: $N, `b`: {`expr`: `$n`}", "", "n:value"},
    {ANY, QUERY, "{{`add`|`mul`}}, `a`: $I, `b`: {{2.0|1e5}}", "", "n:value"},
    {SCALAR, QUERY, "`lookup`, `table`: `paints`, {{`row`: {`expr`: `$i % 3 + 1`}|`key`: {`hue`: {`expr`: `hue[$i % 3 + 1]`} } }}", "", "n:price v:shade b:wet s:hue"},
    {ANY, QUERY, "`choose`, `value`: {{{`expr`: `$i`}, `cases`: {`0`: $N, `2`: {`expr`: `$n`} }|{`expr`: `$s`}, `cases`: {`red`: {`expr`: `$n`} } }}, `default`: $N", "", "n:value"},
    {ANY, QUERY, "`split`, `a`: $V", "", "n:x n:z"},
    {ANY, QUERY, "`split_quat`, `a`: $Q", "", "n:y n:w"},
    {SCALAR, QUERY, "`get`, `property`: {{`health`|`mass`}}, `of`: $E", "", "n:value"},
    {ANY, QUERY, "`get_variable`, `variable`: `vi`", "", "i:value"},
    {SCALAR, QUERY, "`enabled`, `behaviour`: `random`, `of`: $E", "", "b:value"},
    {SCALAR, QUERY, "`find`, `name`: $S", "", "e:value"},
    {FULL | IN_EFFECT, QUERY, "`call`, `name`: `ask`, `args`: {`a`: $I}", "", "n:value b:flag"},
    {IN_UPDATE, QUERY, "`effect`, `effect`: {{`harm`|`most`}}", "", "n:value i:count"},
    {FULL | IN_EFFECT, QUERY | HEAVY, "`collect`, " MEMBERS, "", "g:value"},
    {SCALAR, QUERY, "{{`sum`|`average`|`minimum`|`maximum`|`count`}}, `list`: {`expr`: `$k`}{{||, `where`: {`expr`: `$@.each ~= $i`} }}", "", "n:value i:count"},
    {FULL, QUERY, "{{`nearest`|`maximum`, `value`: {`expr`: `$@.each.health`} }}, `list`: {`expr`: `$g`}{{|, `radius`: $N}}", "", "n:value e:entity i:index"},
    {FULL, QUERY, "`collect`, `list`: {`expr`: `$p`}, `value`: {`expr`: `to_int($@.each.x)`}", "", "k:value"},
    {SEARCHING, QUERY | HEAVY, "`count`, " MEMBERS, "", "i:value"},
    {SEARCHING, QUERY | HEAVY, "{{`sum`|`average`}}, " MEMBERS VALUE, "", "n:value i:count"},
    {SEARCHING, QUERY | HEAVY, "{{`sum`|`average`}}, " MEMBERS ", `value`: {`expr`: `$@.each.position{{| * 2}}`}", "", "v:value"},
    {SEARCHING, QUERY | HEAVY, "`sum`, " MEMBERS ", `value`: {`expr`: `$@.each.level{{| * $i}}`}", "", "i:value"},
    {SEARCHING, QUERY | HEAVY, "{{`minimum`|`maximum`}}, " MEMBERS VALUE, "", "n:value e:entity"},
    {SEARCHING, QUERY | HEAVY, "`nearest`, " POPULATION "{{|, `radius`: $N|, `center`: $V}}" WHERE, "", "n:value e:entity"},
};

const expression_template leaves[] = {
    {'b', ANY, "{{self.armed|self.armed|vb|true|false}}"},
    {'i', ANY, "{{self.level|self.team|vi}}"},
    {'i', ANY, "{{0|1|2|3|(-1)|7|2147483647|self.level}}"},
    {'n', ANY, "{{self.health|self.speed|vn|self.position.x|self.heading.z}}"},
    {'n', ANY, "{{0.0|1.0|0.5|2.0|(-1.5)|0.1|3.25|1e300|1e15|1e-9|self.health}}"},
    {'v', ANY, "{{self.position|self.heading|vv|vec3(1, 0, -2)}}"},
    {'e', ANY, "{{self|self.target|self.target|ve}}"},
    {'s', ANY, "{{self.tag|vs|'red'|'blue'}}"},
    {'t', ANY, "self.title"},
    {'k', ANY, "{{self.tallies|vk}}"},
    {'p', ANY, "self.track"},
    {'g', ANY, "vg"},
    {'q', ANY, "{{self.facing|self.facing|vq|quat(0, 0, 1, 1)}}"},
    {'r', ANY, "self.poses"},
    {'q', IN_UPDATE, "effects.aim"},
    {'n', IN_UPDATE, "effects.{{harm|most}}"},
    {'i', IN_UPDATE, "effects.{{least|votes}}"},
    {'b', IN_UPDATE, "effects.seen"},
    {'v', IN_UPDATE, "effects.push"},
    {'s', IN_UPDATE, "effects.order"},
};

const expression_template expressions[] = {
    {'b', ANY, "($n {{<|<=|>|>=|==|~=}} $n)"},
    {'b', ANY, "($i {{<|<=|>|>=|==|!=}} $i)"},
    {'b', ANY, "($b {{and|or|==|~=}} $b)"},
    {'b', ANY, "{{(not $b)|xor($b, $b)|select($b, $b, $b)|chance(0.5)|chance($n)}}"},
    {'b', ANY, "({{$e == $e|$e ~= nil|$s == $s|$s ~= $s|$v == $v|$q ~= $q}})"},
    {'b', SCALAR, "{{alive($e)|self.target.armed}}"},
    {'i', ANY, "($i {{+|-|*}} $i)"},
    {'i', ANY, "{{min($i, $i)|max($i, $i)|abs($i)|(-$i)|clamp($i, $i, $i)}}"},
    {'i', ANY, "{{select($b, $i, $i)|to_int($n)|random_int(0, 3)|random_int($i, $i)}}"},
    {'i', ANY, "{{bit_and|bit_or|bit_xor|shift_left|shift_right}}($i, $i)"},
    {'i', ANY, "{{bit_not|sign}}($i)"},
    {'n', ANY, "{{sign($n)|radians($n)|degrees($n)|inverse_lerp($n, $n, $n)|approach($n, $n, $n)|snap($n, $n)}}"},
    {'v', ANY, "{{clamp_length($v, $n)|reflect($v, $v)|min($v, $v)|abs($v)|round($v)|snap($v, 0.25)|($v * $v)}}"},
    {'i', SCALAR, "{{($i // $i)|($i % $i)|self.target.level}}"},
    {'n', ANY, "($n {{+|-|*|/}} $n)"},
    {'n', ANY, "($n {{+|-|*}} {{$n|$i}})"},
    {'n', ANY, "{{min|max}}($n, $n)"},
    {'n', ANY, "{{abs|floor|ceil|round|sqrt|-}}($n)"},
    {'n', ANY, "{{clamp($n, $n, $n)|lerp($n, $n, $n)|select($b, $n, $n)|($n // $n)|($i / $i)}}"},
    {'n', ANY, "{{random()|random_range($n, $n)}}"},
    {'n', ANY, "{{length($v)|length_squared($v)|distance($v, $v)|distance_squared($v, $v)|dot($v, $v)|($v).y}}"},
    {'n', SCALAR, "{{sin($n)|cos($n)|tan($n)|asin($n)|acos($n)|atan2($n, $n)|exp($n)|ln($n)|($n ^ $n)|($n % $n)}}"},
    {'n', SCALAR, "{{time()|time_scale($e)|self.target.health|ve.mass|self.target.target.speed}}"},
    {'n', FULL, "random_of($e)"},
    {'v', ANY, "{{($v + $v)|($v - $v)|($v * $n)|($n * $v)|($v / $n)|(-$v)}}"},
    {'v', ANY, "{{vec3($n, $n, $n)|cross($v, $v)|normalize($v)|lerp($v, $v, $n)|select($b, $v, $v)}}"},
    {'n', SCALAR, "{{log2|log10|atan|sinh|cosh|tanh|asinh|acosh|atanh}}($n)"},
    {'q', ANY, "{{($q * $q)|inverse($q)|normalize($q)|quat($n, $n, $n, $n)|select($b, $q, $q)}}"},
    {'q', ANY, "{{axis_angle($v, $n)|look_at($v)|look_at($v, $v)|slerp($q, $q, $n)|move_toward($q, $q, $n)}}"},
    {'q', SCALAR, "{{self.target.facing|select(#self.poses > 0, self.poses[#self.poses], $q)}}"},
    {'r', ANY, "select($b, $r, $r)"},
    {'r', FULL, "[$q, $q]"},
    {'v', ANY, "{{($q * $v)|rotate($q, $v)}}"},
    {'n', ANY, "{{angle($v, $v)|angle($q, $q)|dot($q, $q)|($q).w|move_toward($n, $n, $n)}}"},
    {'v', ANY, "move_toward($v, $v, $n)"},
    {'v', SCALAR, "self.target.position"},
    {'n', ANY, "{{third|paints[2].price|(north * few).y|select(self.level > 0 and self.level <= #paints, paints[self.level].price, $n)}}"},
    {'i', SCALAR, "{{row_of(ranks, $i, $b)|row_of(hue, $s)|ranks[$i % 4 - 1, $b].pay|ranks[self.level, $b].pay|ranks[$i % 9 + 1].pay}}"},
    {'s', SCALAR, "{{hue[self.tag]|paints[$i % 3 + 1].hue|select($b, hue.green, $s)}}"},
    {'e', ANY, "select($b, $e, $e)"},
    {'e', SCALAR, "{{self.target.target|ve.target}}"},
    {'s', ANY, "select($b, $s, $s)"},
    {'s', SCALAR, "self.target.tag"},
    {'t', ANY, "select($b, $t, self.title)"},
    {'t', FULL | IN_EFFECT, "{{($s .. $i)|($t .. $b .. $v)|format('{:+.2} {:^6}', $n, $e)|format(select($b, $t, $s), $k)|select($b, $t, 'none')}}"},
    {'k', ANY, "select($b, $k, $k)"},
    {'k', SCALAR, "self.target.tallies"},
    {'k', ANY, "[2, -1, 2, 0]"},
    {'k', FULL, "[$i, $i]"},
    {'p', ANY, "select($b, $p, $p)"},
    {'p', FULL, "{{[$v]|[vec3(1, 2, 3), vec3(-1, 0, 0.5)]}}"},
    {'g', ANY, "select($b, $g, $g)"},
    {'g', FULL, "[$e, self, $e]"},
    {'i', ANY, "#{{$k|$t|$p}}"},
    {'i', SCALAR, "index_of($k, $i)"},
    {'i', ANY, "{{select(#vk > 0, vk[#vk], $i)|select(self.level > 0 and self.level <= #self.tallies, self.tallies[self.level], 0)|$k[1]}}"},
    {'v', ANY, "select(#self.track > 0, self.track[#self.track], $v)"},
    {'b', ANY, "{{(#self.marks > 1 and self.marks[2])|[true, false, true][clamp($i, 1, 3)]}}"},
    {'n', ANY, "{{select(#self.weights > 0, self.weights[1], $n)|[0.5, -2][clamp($i, 1, 2)]}}"},
    {'s', ANY, "select(#self.words > 0, self.words[#self.words], $s)"},
    {'e', ANY, "select(#vg > 0, vg[1], $e)"},
    {'b', SCALAR, "{{($k == $k)|($t ~= $t)|contains($g, $e)|contains($p, $v)|contains($r, $q)|($r == $r)}}"},
};
/* clang-format on */

const size_t node_template_count = sizeof node_templates / sizeof *node_templates;
const size_t leaf_count = sizeof leaves / sizeof *leaves;
const size_t expression_count = sizeof expressions / sizeof *expressions;
