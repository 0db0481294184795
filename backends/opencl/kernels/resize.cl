// A work-item for each output. Positions are in f32, with the product first so that ties stay exact.

// Of the output's innermost remaining axis, which `rest` then loses.
float take_position(const ResizedAxis* axis, int* rest, int* index) {
  *index = *rest % axis->output;
  *rest /= axis->output;
  return (*index + axis->shift) * axis->multiplier / axis->divisor + axis->offset;
}

int nearest_index(int rounding, float position, int extent) {
  const float below = floor(position);
  const float fraction = position - below;
  const bool goes_up = rounding == HALF_DOWN ? fraction > 0.5f
                       : rounding == HALF_UP ? fraction >= 0.5f
                                             : rounding == UP && fraction > 0;
  return clamp(convert_int_sat(below + goes_up), 0, extent - 1);
}

// Moves elements of `width` bytes.
kernel void resize_nearest(global const uchar* x, global uchar* y, Resizing resizing, int width) {
  const int id = get_global_id(0);
  if (id >= resizing.count) return;
  int rest = id;
  int from = 0;
  for (int a = 0; a < resizing.rank; ++a) {
    const ResizedAxis* axis = &resizing.axes[a];
    int index;
    const float position = take_position(axis, &rest, &index);
    from += axis->step * (axis->is_untouched ? index : nearest_index(resizing.rounding, position, axis->input));
  }
  if (width == 4) {
    ((global uint*)y)[id] = ((global const uint*)x)[from];
  } else {
    for (int i = 0; i < width; ++i) y[(size_t)id * width + i] = x[(size_t)from * width + i];
  }
}

float filter_weight(const Resizing* resizing, float distance) {
  const float d = fabs(distance);
  const float a = resizing->cubic_a;
  if (resizing->radius == 1) return max(1 - d, 0.0f);
  return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : d < 2 ? a * (d - 1) * (d - 2) * (d - 2) : 0;
}

// The elements that one axis contributes to an output.
typedef struct {
  float position;
  float total;  // Of their weights, if those are to be normalized.
  int first;
  int count;
} Reach;

float tap_weight(const Resizing* resizing, const ResizedAxis* axis, const Reach* reach, int at) {
  if (axis->is_untouched || resizing->radius == 0) return 1;
  if (resizing->excludes_outside && !is_within(at, axis->input)) return 0;
  return filter_weight(resizing, (at - reach->position) / axis->stretch) / reach->total;
}

Reach reach_of(const Resizing* resizing, const ResizedAxis* axis, float position, int index) {
  Reach reach = {position, 1, index, 1};
  if (axis->is_untouched) return reach;
  if (resizing->radius == 0) {
    reach.first = nearest_index(resizing->rounding, position, axis->input);
    return reach;
  }
  const float radius = resizing->radius * axis->stretch;
  reach.first = (int)floor(position - radius) + 1;
  reach.count = (int)ceil(position + radius) - reach.first;
  if (axis->stretch > 1 || resizing->excludes_outside) {
    float total = 0;
    for (int i = 0; i < reach.count; ++i) total += tap_weight(resizing, axis, &reach, reach.first + i);
    reach.total = total;
  }
  return reach;
}

kernel void resize_filtered(global const uchar* x, global uchar* y, Resizing resizing, int type) {
  const int id = get_global_id(0);
  if (id >= resizing.count) return;
  Reach reaches[MAX_AXES];
  int rest = id;
  int taps = 1;
  for (int a = 0; a < resizing.rank; ++a) {
    const ResizedAxis* axis = &resizing.axes[a];
    int index;
    const float position = take_position(axis, &rest, &index);
    if (resizing.crops && !axis->is_untouched && (position < 0 || position > axis->input - 1)) {
      store_as(type, y, id, resizing.extrapolation_value);
      return;
    }
    reaches[a] = reach_of(&resizing, axis, position, index);
    taps *= reaches[a].count;
  }

  // A sum for each axis takes in the one within it, so no sum is longer than one axis's reach.
  Value sums[MAX_AXES];
  for (int a = 0; a < resizing.rank; ++a) sums[a] = 0;
  Value value = 0;
  for (int tap = 0; tap < taps; ++tap) {
    int from = 0;
    rest = tap;
    for (int a = 0; a < resizing.rank; rest /= reaches[a++].count) {
      from += resizing.axes[a].step * clamp(reaches[a].first + rest % reaches[a].count, 0, resizing.axes[a].input - 1);
    }
    value = load_as(type, x, from);
    rest = tap;
    for (int a = 0; a < resizing.rank; rest /= reaches[a++].count) {
      const int i = rest % reaches[a].count;
      sums[a] += value * tap_weight(&resizing, &resizing.axes[a], &reaches[a], reaches[a].first + i);
      if (i + 1 < reaches[a].count) break;
      value = sums[a];
      sums[a] = 0;
    }
  }
  store_as(type, y, id, value);
}
