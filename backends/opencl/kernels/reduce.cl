// A team for each position of `kept`, whose lanes share out the positions of `reduced`. Both give offsets in x.
// Teams past the end take no terms, but must still reach the barriers.

Value accumulate(int function, Value total, Value term) {
  switch (function) {
    case MAXIMUM: return larger(total, term);
    case MINIMUM: return smaller(total, term);
    case PRODUCT: return (Wrapping)total * (Wrapping)term;
    default: return (Wrapping)total + (Wrapping)term;
  }
}

Value term_of(int function, Value x) {
  if (function == SUM_OF_SQUARES || function == NORM) return (Wrapping)x * (Wrapping)x;
  return function == SUM_OF_MAGNITUDES ? magnitude(x) : x;
}

Value result_of(int function, Value total, int terms) {
#ifdef IS_FLOAT
  if (function == NORM) return sqrt(total);
  if (function == LOG_SUM) return log(total);
#endif
  return function == MEAN ? divide(total, terms) : total;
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

  Value part = function == MAXIMUM ? LOWEST : function == MINIMUM ? HIGHEST : function == PRODUCT ? 1 : 0;
  for (int i = team.lane; i < terms; i += lanes) {
    part = accumulate(function, part, term_of(function, load(x, first + walk_to(&reduced, i).x)));
  }
  const Value total = team_total(function, part, parts, team, lanes);
  if (team.index < kept.count && team.lane == 0) store(y, team.index, result_of(function, total, terms));
}

#ifdef IS_FLOAT

kernel void log_sum_exp(global const Stored* x, global Stored* y, Walk kept, Walk reduced, int lanes) {
  local Value maxima[GROUP_SIZE];
  local Value sums[GROUP_SIZE];
  const Team team = team_of(lanes);
  const int terms = team.index < kept.count ? reduced.count : 0;
  const int first = walk_to(&kept, min(team.index, kept.count - 1)).x;

  Value shift = LOWEST;
  for (int i = team.lane; i < terms; i += lanes) shift = larger(shift, load(x, first + walk_to(&reduced, i).x));
  shift = team_total(MAXIMUM, shift, maxima, team, lanes);
  if (isinf(shift)) shift = 0;

  Value sum = 0;
  for (int i = team.lane; i < terms; i += lanes) sum += exp(load(x, first + walk_to(&reduced, i).x) - shift);
  sum = team_total(SUM, sum, sums, team, lanes);
  if (team.index < kept.count && team.lane == 0) store(y, team.index, shift + log(sum));
}

kernel void softmax(global const Stored* x, global Stored* y, Walk kept, int extent, int step, int lanes,
                    int takes_log) {
  local Value maxima[GROUP_SIZE];
  local Value sums[GROUP_SIZE];
  local Value counts[GROUP_SIZE];
  const Team team = team_of(lanes);
  const int terms = team.index < kept.count ? extent : 0;
  const int first = walk_to(&kept, min(team.index, kept.count - 1)).x;

  Value maximum = LOWEST;
  for (int i = team.lane; i < terms; i += lanes) maximum = larger(maximum, load(x, first + i * step));
  maximum = team_total(MAXIMUM, maximum, maxima, team, lanes);

  // The maxima each add 1, and are counted apart. Otherwise that 1 would swallow a log-probability such as -1e-8.
  Value others = 0;
  Value peaks = 0;
  for (int i = team.lane; i < terms; i += lanes) {
    const Value shifted = load(x, first + i * step) - maximum;
    others += shifted == 0 ? 0 : exp(shifted);
    peaks += shifted == 0 ? 1 : 0;
  }
  others = team_total(SUM, others, sums, team, lanes);
  peaks = team_total(SUM, peaks, counts, team, lanes);

  const Value sum = others + peaks;
  const Value logarithm = log1p(others + (peaks - 1));
  for (int i = team.lane; i < terms; i += lanes) {
    const Value shifted = load(x, first + i * step) - maximum;
    store(y, first + i * step, takes_log ? shifted - logarithm : exp(shifted) / sum);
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
