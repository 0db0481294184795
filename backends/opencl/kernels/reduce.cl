// A team for each position of `kept`, whose lanes share out the positions of `reduced`. Both give offsets in x.
// Teams past the end take no terms, but must still reach the barriers.

Value accumulate(int function, Value total, Value term) {
  return function == MAXIMUM ? larger(total, term) : (Value)((Wrapping)total + (Wrapping)term);
}

// Gives every lane the total of its team's parts. `parts` has room for the work-group, and serves only one call.
Value team_total(int function, Value part, local Value* parts, Team team, int lanes) {
  parts[team.first + team.lane] = part;
  barrier(CLK_LOCAL_MEM_FENCE);
  Value total = parts[team.first];
  for (int lane = 1; lane < lanes; ++lane) total = accumulate(function, total, parts[team.first + lane]);
  return total;
}

// Integers take their mean from integer_mean.
kernel void reduce(global const Stored* x, global Stored* y, Walk kept, Walk reduced, int lanes, int function) {
  local Value parts[GROUP_SIZE];
  const Team team = team_of(lanes);
  const int terms = team.index < kept.count ? reduced.count : 0;
  const int first = walk_to(&kept, min(team.index, kept.count - 1)).x;

  Value part = function == MAXIMUM ? LOWEST : 0;
  for (int i = team.lane; i < terms; i += lanes) {
    part = accumulate(function, part, load(x, first + walk_to(&reduced, i).x));
  }
  const Value total = team_total(function, part, parts, team, lanes);
  if (team.index < kept.count && team.lane == 0) store(y, team.index, function == MEAN ? divide(total, terms) : total);
}

#ifdef IS_FLOAT

kernel void softmax(global const Stored* x, global Stored* y, Walk kept, int extent, int step, int lanes) {
  local Value maxima[GROUP_SIZE];
  local Value sums[GROUP_SIZE];
  const Team team = team_of(lanes);
  const int terms = team.index < kept.count ? extent : 0;
  const int first = walk_to(&kept, min(team.index, kept.count - 1)).x;

  Value maximum = LOWEST;
  for (int i = team.lane; i < terms; i += lanes) maximum = larger(maximum, load(x, first + i * step));
  maximum = team_total(MAXIMUM, maximum, maxima, team, lanes);

  Value sum = 0;
  for (int i = team.lane; i < terms; i += lanes) sum += exp(load(x, first + i * step) - maximum);
  sum = team_total(SUM, sum, sums, team, lanes);

  for (int i = team.lane; i < terms; i += lanes) {
    store(y, first + i * step, exp(load(x, first + i * step) - maximum) / sum);
  }
}

#else

// The sum may overflow where the mean does not, so this adds up quotients and remainders apart.
kernel void integer_mean(global const Stored* x, global Stored* y, Walk kept, Walk reduced) {
  const int id = get_global_id(0);
  if (id >= kept.count) return;
  const int first = walk_to(&kept, id).x;
  const int count = max(reduced.count, 1);

  Value quotient = 0;
  long remainder = 0;
  for (int i = 0; i < reduced.count; ++i) {
    const Value term = load(x, first + walk_to(&reduced, i).x);
    quotient += term / count;
    remainder += term % count;
  }
  quotient += remainder / count;
  remainder %= count;
  const int towards_zero = (quotient < 0 && remainder > 0) - (quotient > 0 && remainder < 0);
  store(y, id, quotient + towards_zero);
}

#endif
