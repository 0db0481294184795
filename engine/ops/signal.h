#pragma once

#include "engine/op/operator.h"

namespace assay::ops {

// The discrete Fourier transform along one axis. The last axis holds a real number, or the two parts of a complex one.
struct DFT {
  enum Inputs : size_t { input, dft_length, axis };
  bool inverse = false;
  bool onesided = false;  // The spectrum, whether it is the output or the input, lacks its mirrored half.

  // Each validates.
  size_t signal_axis(const Operands& inputs) const;
  int64_t length(const Operands& inputs) const;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
};

// The transform of each frame of a signal, times a window.
struct STFT {
  enum Inputs : size_t { signal, frame_step, window, frame_length };
  bool onesided = true;

  static int64_t length(const Operands& inputs);

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
};

// A triangular filter for each band of the mel scale, over the bins of a one-sided spectrum.
struct MelWeightMatrix {
  enum Inputs : size_t { num_mel_bins, dft_length, sample_rate, lower_edge_hertz, upper_edge_hertz };
  DType dtype = DType::f32;

  const Schema& schema() const;
  void fields(Fields& f);
  TensorTypes infer(const Operands& inputs) const;
  void check_values(const Operands& inputs) const;
};

}  // namespace assay::ops
