# The rows of the README's table of speed, from a results.json, by the method of docs/reports.md.
def geometric_mean: map(log) | add / length | exp;

# Two significant digits.
def figure:
    (1 - (log10 | floor)) as $places | (. * pow(10; $places) | round) as $digits
    | if $digits == 100 then 100 / pow(10; $places) | figure
      elif $places <= 0 then "\($digits * pow(10; -$places) | round)×"
      elif $places == 1 then "\($digits / 10 | floor).\($digits % 10)×"
      else "0.\([range($places - 2) | "0"] | join(""))\($digits)×" end;

# In one scenario, how many times as fast the subject is as the fastest of the rivals.
def speed($subject; $rivals):
    (.contenders | INDEX(.name)) as $named
    | ([$named[$rivals[]] | values] | min_by(.ns_per_frame)) as $rival
    | ($named["\($subject)@\($rival.vm)"] // $named[$subject]) as $graph
    | [[$rival.rounds, $graph.rounds] | transpose[] | select(all) | .[0] / .[1]] | geometric_mean;

# Losses are in bold.
def cell($subject; $rivals):
    map(speed($subject; $rivals)) | geometric_mean as $mean | min as $worst
    | if $mean < 1 then "**\($mean | figure) (\($worst | figure))**"
      elif $worst < 1 then "\($mean | figure) (**\($worst | figure)**)"
      else "\($mean | figure) (\($worst | figure))" end;

def forms($vm): [$vm, "\($vm)-plain", "\($vm)-tuned"];

def row($title; $rivals): "| \($title) | \(cell("flow"; $rivals)) | \(cell("flow-native"; $rivals)) |";

.scenarios | map(select(.apart | not)) | group_by(.name) | map(max_by(.size))
| row("Lua 5.4, fastest"; forms("lua54")),
  row("LuaJIT with the JIT off, fastest"; forms("luajit-nojit")),
  row("LuaJIT, fastest"; forms("luajit") + forms("luajit-nojit")),
  row("Lua 5.4, plain"; ["lua54-plain"]),
  row("LuaJIT, plain"; ["luajit-plain"])
