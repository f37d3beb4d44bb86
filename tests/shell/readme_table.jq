# The rows of the README's table of speed, from a results.json.
include "speeds";

# Two significant digits.
def figure:
    (1 - (log10 | floor)) as $places | (. * pow(10; $places) | round) as $digits
    | if $digits == 100 then 100 / pow(10; $places) | figure
      elif $places <= 0 then "\($digits * pow(10; -$places) | round)×"
      elif $places == 1 then "\($digits / 10 | floor).\($digits % 10)×"
      else "0.\([range($places - 2) | "0"] | join(""))\($digits)×" end;

# Losses are in bold.
def cell($subject; $rivals):
    map(speed($subject; $rivals)) | geometric_mean as $mean | min as $worst
    | if $mean < 1 then "**\($mean | figure) (\($worst | figure))**"
      elif $worst < 1 then "\($mean | figure) (**\($worst | figure)**)"
      else "\($mean | figure) (\($worst | figure))" end;

def row($title; $rivals): "| \($title) | \(cell("flow"; $rivals)) | \(cell("flow-native"; $rivals)) |";

in_the_means
| row("Lua 5.4, fastest"; forms("lua54")),
  row("LuaJIT with the JIT off, fastest"; forms("luajit-nojit")),
  row("LuaJIT, fastest"; any_luajit),
  row("Lua 5.4, plain"; ["lua54-plain"]),
  row("LuaJIT, plain"; ["luajit-plain"])
