#pragma once

#include "conformance/audit/fault.h"

namespace assay::audit {

// One for each file in this folder.
void add_attention_faults(Faults& all);
void add_branch_faults(Faults& all);
void add_claim_faults(Faults& all);
void add_device_faults(Faults& all);
void add_indexing_faults(Faults& all);
void add_low_bit_faults(Faults& all);
void add_mechanical_faults(Faults& all);
void add_memory_faults(Faults& all);
void add_numeric_faults(Faults& all);
void add_pass_faults(Faults& all);
void add_recurrent_faults(Faults& all);
void add_stale_faults(Faults& all);

// Adds the fault once for each operator.
void plant(Faults& all, const Strings& ops, Fault fault);

// Kernels that several files plant.
Tensors crash(Launch& launch);
Tensors write_past_the_end(Launch& launch);

// Computes as if the layer lacked these attributes and optional inputs.
FaultyKernel ignoring(Strings settings);
// Whether the layer has this optional input, or this attribute at other than its default.
Applies has(std::string setting);

}  // namespace assay::audit
