# Ratios from a results.json, by the method of docs/reports.md.
def geometric_mean: map(log) | add / length | exp;

# In one scenario, how many times as fast the subject is as the fastest of the rivals.
def speed($subject; $rivals):
    (.contenders | INDEX(.name)) as $named
    | ([$named[$rivals[]] | values] | min_by(.ns_per_frame)) as $rival
    | ($named["\($subject)@\($rival.vm)"] // $named[$subject]) as $graph
    | [[$rival.rounds, $graph.rounds] | transpose[] | select(all) | .[0] / .[1]] | geometric_mean;

def forms($vm): [$vm, "\($vm)-plain", "\($vm)-tuned"];

def any_luajit: forms("luajit") + forms("luajit-nojit");

def in_the_means: .scenarios | map(select(.apart | not)) | group_by(.name) | map(max_by(.size));
