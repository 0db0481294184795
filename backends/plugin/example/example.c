/* A whole backend: LeakyRelu, Add of equal shapes and MatMul of matrices, in f32, in any graph of them. */
#include <assay_plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REFUSE(status, ...) return snprintf(message, ASSAY_MESSAGE_SIZE, __VA_ARGS__), status

static int is(const AssayNode* node, const char* op_type) { return !*node->domain && !strcmp(node->op_type, op_type); }

static int has_shape(const AssayTensor* tensor, int32_t rank, const int64_t* shape) {
  return tensor->rank == rank && (rank == 0 || !memcmp(tensor->shape, shape, rank * sizeof *shape));
}

static AssayStatus check(const AssayNode* node, char* message) {
  const size_t arity = is(node, "LeakyRelu") ? 1 : is(node, "Add") || is(node, "MatMul") ? 2 : 0;
  if (arity == 0) REFUSE(ASSAY_UNSUPPORTED_OP, "no kernel for %s", node->op_type);
  if (node->input_count != arity || !node->inputs[0] || !node->inputs[arity - 1] || node->output_count != 1 ||
      !node->outputs[0])
    REFUSE(ASSAY_INVALID, "%s has the wrong number of inputs or outputs", node->op_type);
  for (size_t i = 0; i < node->attribute_count; ++i) {
    const AssayAttribute* attribute = &node->attributes[i];
    if (arity != 1 || strcmp(attribute->name, "alpha") || attribute->kind != ASSAY_FLOAT)
      REFUSE(ASSAY_UNSUPPORTED_ATTRIBUTE, "%s with %s", node->op_type, attribute->name);
  }

  const AssayTensor *a = node->inputs[0], *b = node->inputs[arity - 1], *y = node->outputs[0];
  if (a->type != ASSAY_F32 || b->type != ASSAY_F32 || y->type != ASSAY_F32) REFUSE(ASSAY_UNSUPPORTED_TYPE, "only f32");
  if (is(node, "MatMul")) {
    if (a->rank != 2 || b->rank != 2) REFUSE(ASSAY_UNSUPPORTED_SHAPE, "MatMul takes only matrices");
    if (a->shape[1] != b->shape[0] || !has_shape(y, 2, (int64_t[]){a->shape[0], b->shape[1]}))
      REFUSE(ASSAY_INVALID, "the extents of MatMul do not fit");
  } else if (!has_shape(b, a->rank, a->shape) || !has_shape(y, a->rank, a->shape)) {
    REFUSE(ASSAY_UNSUPPORTED_SHAPE, "%s does not broadcast", node->op_type);
  }
  return ASSAY_OK;
}

static void compute(const AssayNode* node, const float* a, const float* b, float* y) {
  const size_t count = node->outputs[0]->count;
  if (is(node, "LeakyRelu")) {
    const float alpha = node->attribute_count ? node->attributes[0].floats[0] : 0.01f;
    for (size_t i = 0; i < count; ++i) y[i] = a[i] < 0 ? alpha * a[i] : a[i];
  } else if (is(node, "Add")) {
    for (size_t i = 0; i < count; ++i) y[i] = a[i] + b[i];
  } else {
    const size_t depth = node->inputs[1]->shape[0], columns = node->inputs[1]->shape[1];
    for (size_t i = 0; i < count; ++i) {
      y[i] = 0;
      for (size_t k = 0; k < depth; ++k) y[i] += a[i / columns * depth + k] * b[k * columns + i % columns];
    }
  }
}

static AssayStatus prepare(const AssayGraph* graph, void** model, char* message) {
  for (size_t i = 0; i < graph->node_count; ++i) {
    const AssayStatus status = check(&graph->nodes[i], message);
    if (status != ASSAY_OK) return status;
  }
  *model = (void*)graph; /* There is nothing to compile. */
  return ASSAY_OK;
}

static AssayStatus run(void* model, const AssayRun* call, char* message) {
  const AssayGraph* graph = model;
  size_t computed = 0;
  for (size_t i = 0; i < graph->node_count; ++i) computed += graph->nodes[i].outputs[0]->size;
  const void** values = malloc(graph->tensor_count * sizeof *values + computed); /* By tensor; then the results. */
  if (!values) REFUSE(ASSAY_FAILED, "out of memory");
  for (size_t i = 0; i < graph->tensor_count; ++i) values[i] = graph->tensors[i].data;
  for (size_t i = 0; i < graph->input_count; ++i) values[graph->inputs[i]->index] = call->inputs[i];

  float* next = (float*)(values + graph->tensor_count);
  for (const AssayNode* node = graph->nodes; node < graph->nodes + graph->node_count; ++node) {
    compute(node, values[node->inputs[0]->index], values[node->inputs[node->input_count - 1]->index], next);
    values[node->outputs[0]->index] = next;
    next += node->outputs[0]->count;
  }
  for (size_t i = 0; i < graph->output_count; ++i) {
    const AssayTensor* output = graph->outputs[i];
    void* buffer = call->add_output(call, output->type, output->rank, output->shape);
    if (buffer) memcpy(buffer, values[output->index], output->size);
  }
  free(values);
  return ASSAY_OK;
}

const AssayPlugin* assay_plugin_open(const char* const* options, char* message) {
  static const AssayPlugin plugin = {
      .interface_version = ASSAY_PLUGIN_VERSION, .name = "example", .version = "1.0", .prepare = prepare, .run = run};
  if (options[0]) REFUSE(NULL, "unknown option %s", options[0]);
  return &plugin;
}
