// Kernels that go by run-time indices, which the engine has checked. They follow movement.cl.

// Where the element at this point of the lookup's walk lies in the data.
int place_of(const Lookup* lookup, global const uchar* indices, int4 at) {
  int place = at.x;
#pragma unroll
  for (int i = 0; i < MAX_AXES; ++i) {
    if (i == lookup->length) break;
    const int index = read_element(indices, at.y + i, lookup->index_width);
    place += (index < 0 ? index + lookup->extent[i] : index) * lookup->step[i];
  }
  return place;
}

kernel void gather(global const uchar* x, global const uchar* indices, global uchar* y, Lookup lookup, int width) {
  const int id = get_global_id(0);
  if (id < lookup.walk.count) move(x, place_of(&lookup, indices, walk_to(&lookup.walk, id)), y, id, width);
}

kernel void scatter(global const uchar* updates, global const uchar* indices, global uchar* y, Lookup lookup,
                    int width) {
  const int id = get_global_id(0);
  if (id < lookup.walk.count) move(updates, id, y, place_of(&lookup, indices, walk_to(&lookup.walk, id)), width);
}

#if defined(IS_FLOAT) || defined(INTEGER)

Value reduced(int reduction, Value held, Value update) {
  switch (reduction) {
    case SCATTER_ADD: return (Wrapping)held + (Wrapping)update;
    case SCATTER_MUL: return (Wrapping)held * (Wrapping)update;
    case SCATTER_MAX: return larger(held, update);
    default: return smaller(held, update);
  }
}

// Each work-item makes, in turn, all the updates that might meet in one place, so no atomics are needed.
kernel void scatter_reduce(global const Stored* updates, global const uchar* indices, global Stored* y, Lookup lookup,
                           Walk turns, int reduction) {
  const int id = get_global_id(0);
  if (id >= lookup.walk.count) return;
  const int4 first = walk_to(&lookup.walk, id);
  for (int turn = 0; turn < turns.count; ++turn) {
    const int4 at = first + walk_to(&turns, turn);
    const int place = place_of(&lookup, indices, at);
    store(y, place, reduced(reduction, load(y, place), load(updates, at.z)));
  }
}

// The walk gives the offset of the index, and the class.
kernel void one_hot(global const Stored* indices, global const uchar* values, global uchar* y, Walk walk, int depth,
                    int width) {
  const int id = get_global_id(0);
  if (id >= walk.count) return;
  const int4 at = walk_to(&walk, id);
  const int index = convert_int_sat(load(indices, at.x));
  const bool is_on = !is_nan(load(indices, at.x)) && (index == at.y || index == at.y - depth);
  move(values, is_on, y, id, width);
}

#endif
