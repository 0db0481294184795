// Normalizations by statistics of the input, with teams as in reduce.cl.

// Both walks give the offsets of x, the scale and the bias.
kernel void standardize(global const Stored* x, global const Stored* scale, global const Stored* bias, global Stored* y,
                        global float* means, global float* inverses, Walk kept, Walk reduced, int lanes,
                        float epsilon) {
  local Value sums[GROUP_SIZE];
  local Value squares[GROUP_SIZE];
  const Team team = team_of(lanes);
  const int terms = team.index < kept.count ? reduced.count : 0;
  const int4 first = walk_to(&kept, min(team.index, kept.count - 1));

  Value sum = 0;
  for (int i = team.lane; i < terms; i += lanes) sum += load(x, first.x + walk_to(&reduced, i).x);
  const Value mean = team_total(SUM, sum, sums, team, lanes) / terms;

  sum = 0;
  for (int i = team.lane; i < terms; i += lanes) {
    const Value centred = load(x, first.x + walk_to(&reduced, i).x) - mean;
    sum += centred * centred;
  }
  const Value inverse = 1 / sqrt(team_total(SUM, sum, squares, team, lanes) / terms + epsilon);

  for (int i = team.lane; i < terms; i += lanes) {
    const int4 at = first + walk_to(&reduced, i);
    store(y, at.x, (load(x, at.x) - mean) * inverse * load(scale, at.y) + (bias ? load(bias, at.z) : 0));
  }
  if (team.index >= kept.count || team.lane != 0) return;
  if (means) means[team.index] = mean;
  if (inverses) inverses[team.index] = inverse;
}

kernel void lp_normalize(global const Stored* x, global Stored* y, Walk kept, Walk reduced, int lanes, int p) {
  local Value sums[GROUP_SIZE];
  const Team team = team_of(lanes);
  const int terms = team.index < kept.count ? reduced.count : 0;
  const int first = walk_to(&kept, min(team.index, kept.count - 1)).x;
  const int step = reduced.step[0][0];

  Value sum = 0;
  for (int i = team.lane; i < terms; i += lanes) {
    const Value value = load(x, first + i * step);
    sum += p == 1 ? fabs(value) : value * value;
  }
  sum = team_total(SUM, sum, sums, team, lanes);
  const Value norm = p == 1 ? sum : sqrt(sum);
  for (int i = team.lane; i < terms; i += lanes) {
    store(y, first + i * step, norm == 0 ? 0 : load(x, first + i * step) / norm);
  }
}

kernel void lrn(global const Stored* x, global Stored* y, int count, int channels, int step, int size, float alpha,
                float beta, float bias) {
  const int id = get_global_id(0);
  if (id >= count) return;
  const int channel = id / step % channels;
  Value sum = 0;
  for (int d = -min(channel, (size - 1) / 2); d <= min(channels - 1 - channel, size / 2); ++d) {
    const Value value = load(x, id + d * step);
    sum += value * value;
  }
  store(y, id, load(x, id) / pow(bias + (Value)alpha / size * sum, (Value)beta));
}
