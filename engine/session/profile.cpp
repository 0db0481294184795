#include "engine/session/profile.h"

#include <algorithm>

#include "engine/backend/engine_ops.h"
#include "engine/graph/order.h"

namespace assay {

double ProfileRow::seconds() const {
  double total = 0;
  for (const Primitive& primitive : primitives) total += primitive.seconds;
  return total;
}

std::string ProfileRow::implementation() const {
  Strings names;
  for (const Primitive& primitive : primitives) {
    if (std::count(names.begin(), names.end(), primitive.implementation) == 0)
      names.push_back(primitive.implementation);
  }
  return join(names);
}

Profile group_by_layer(const Graph& source, const std::vector<Primitive>& primitives) {
  std::vector<std::vector<Primitive>> by_origin(source.id_limit());
  for (const Primitive& primitive : primitives) by_origin.at(primitive.origin).push_back(primitive);

  Profile profile;
  for (const LayerId id : topological_order(source)) {
    const Layer& layer = source.layer(id);
    if (ops::needs_backend(layer.op) || !by_origin[id].empty()) {
      profile.push_back({id, layer.label(), std::move(by_origin[id])});
    }
  }
  return profile;
}

}  // namespace assay
