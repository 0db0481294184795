#pragma once

#include "backends/onednn/program/program.h"

// Moving elements of any type, bit for bit, by reorders. The two views may share a storage, but no element.
namespace assay::onednn {

// The same bytes, with one more axis that runs over the words of each element.
View in_words(View view, DType word);

// Broadcasts `from` to the shape of `to`.
void copy(Program& program, const View& from, const View& to);
void copy_reversed(Program& program, const View& from, const View& to, size_t axis);
void fill(Program& program, const View& to, double value);

// The view itself if it is dense, else a copy that is.
View dense(Program& program, const View& view);

// Of views [steps, batch, ...]: reverses the first lengths[b] steps of each item, and copies the rest as they are.
void reverse_sequences(Program& program, const View& from, const View& to, const View& lengths);

}  // namespace assay::onednn
