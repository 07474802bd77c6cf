name: Wilson primes
description: >
  Prints each prime p in [from, to) whose square divides (p - 1)! + 1. The only ones known are 5, 13
  and 563. With --set within=10 it also prints near misses, whose quotients are within 10 of 0.
params: {from: 2, to: 10000, within: 0}
stages:
  - {op: primes, from: $from, to: $to, id: p}
  - {op: wilson_quotient}
  - {op: map, expr: abs(x) <= $within, id: found}
  - {op: select, in: [p, found]}
  - {op: print, label: wilson primes}
