#!/bin/sh
# flowc dump.
. tests/shell/checks.sh
flowc=$build/flowc

write_guard() {
    cat >guard.flow <<'END'
{
  "flow": 1,
  "name": "guard",
  "properties": { "position": { "type": "vec3" }, "mood": { "type": "name" } },
  "events": { "alarm": [{ "name": "reach", "type": "number" }], "wake": [] },
  "nodes": {
    "alarm": { "type": "on", "event": "alarm", "out": "near" },
    "near": { "type": "for_each", "behaviour": "guard",
              "where": { "expr": "distance(near.each.position, self.position) < alarm.reach" },
              "body": "wake", "done": "anger" },
    "wake": { "type": "send", "event": "wake", "to": { "expr": "near.each" } },
    "anger": { "type": "set", "property": "mood", "value": "angry" }
  }
}
END
}

a_search_shows_its_plan_its_names_and_its_nodes() {
    write_guard
    exits 0 "$flowc" dump guard.flow --code watched
    diff - out <<'END'
graph guard
  property mood = 0
  property position = 0, 0, 0
  on alarm: routine 0

routine 0, from alarm
  IR:
     1  n1 = argument
     2  n2 = load_n position.x                          ; near
     3  n3 = load_n position.y
     4  n4 = load_n position.z
     5  n5 = add_mul_n (1e-150, n1, 1.0000000000009095)
     6  select [guard, ball of position, ordered] (0, n2, n3, n4, n5)
     7  w7 = each filter
     8    n8 = fetch_n position.x (w7)
     9    n9 = fetch_n position.y (w7)
    10    n10 = fetch_n position.z (w7)
    11    n11 = sub_n (n8, n2)
    12    n12 = sub_n (n9, n3)
    13    n13 = sub_n (n10, n4)
    14    n14 = mul_n (n11, n11)
    15    n15 = add_mul_n (n14, n12, n12)
    16    n16 = add_mul_n (n15, n13, n13)
    17    n17 = sqrt_n (n16)
    18    b18 = lt_n (n17, n1)
    19    if (b18)
    20      keep
    21    end
    22  next
    23  w23 = each
    24    send wake (w23)                               ; wake
    25  next                                            ; near
    26  drop
    27  w27 = load_w mood                               ; anger
    28  store_w mood ('angry')
    29  b29 = ne_w ('angry', w27)
    30  if (b29)
    31    changed mood ('angry', w27)
    32  end
  code:
     0  r5 = load_n position.x                          ; near
     1  r6 = load_n position.y
     2  r7 = load_n position.z
     3  r8 = add_mul_n (1e-150, r0, 1.0000000000009095)
     4  select [guard, ball of position, ordered] (0, r5, r6, r7, r8)
     5  r9 = each filter -> 20
     6  r8 = fetch_n position.x (r9)
     7  r10 = fetch_n position.y (r9)
     8  r11 = fetch_n position.z (r9)
     9  r12 = sub_n (r8, r5)
    10  r8 = sub_n (r10, r6)
    11  r10 = sub_n (r11, r7)
    12  r11 = mul_n (r12, r12)
    13  r12 = add_mul_n (r11, r8, r8)
    14  r11 = add_mul_n (r12, r10, r10)
    15  r12 = sqrt_n (r11)
    16  r13 = lt_n (r12, r0)
    17  if (r13) -> 19
    18  keep
    19  next -> 5
    20  r9 = each -> 23
    21  send wake (r9)                                  ; wake
    22  next -> 20                                      ; near
    23  drop
    24  r9 = load_w mood                                ; anger
    25  store_w mood ('angry')
    26  r13 = ne_w ('angry', r9)
    27  if (r13) -> 29
    28  changed mood ('angry', r9)
    29  return
END
}

each_variant_has_its_own_calls() {
    write_guard
    exits 0 "$flowc" dump guard.flow
    holds out 'store_w mood'
    lacks out changed
    exits 0 "$flowc" dump guard.flow --code traced
    holds out 'trace anger'
    exits 2 "$flowc" dump guard.flow --code fast
    holds err 'plain, watched or traced'
    exits 2 "$flowc" explain guard.flow --code plain
}

a_blob_dumps_as_its_source_does() {
    write_guard
    "$flowc" dump guard.flow -o text.txt
    "$flowc" build guard.flow -o whole.flowb
    "$flowc" dump whole.flowb | diff text.txt -
    "$flowc" build guard.flow -o stripped.flowb --strip
    "$flowc" dump stripped.flowb -o stripped.txt
    sed 's/ *; .*//' text.txt | diff - stripped.txt
    head -c 100 whole.flowb >cut.flowb
    exits 1 "$flowc" dump cut.flowb
    holds err 'damaged blob'
}

control_characters_are_escaped() {
    write_guard
    sed 's/"angry"/"a\\nb\\u001b\\u009b"/' guard.flow >odd.flow
    exits 0 "$flowc" dump odd.flow
    holds out "'a\\u000Ab\\u001B\\u009B'"
}

check a_search_shows_its_plan_its_names_and_its_nodes each_variant_has_its_own_calls \
    a_blob_dumps_as_its_source_does control_characters_are_escaped
finish
