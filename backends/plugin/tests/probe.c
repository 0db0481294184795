/* A plug-in that takes any graph, prints it, and returns its first input. fault=NAME makes it misbehave. */
#include <assay_plugin.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char fault[64];
static int has_fault(const char* name) { return !strcmp(fault, name); }

static void print_tensor(const AssayTensor* tensor) {
  if (!tensor) {
    printf(" -");
    return;
  }
  printf(" %s:%d[%s", tensor->name, tensor->type, tensor->rank < 0 ? "?" : "");
  for (int32_t axis = 0; axis < tensor->rank; ++axis) printf("%s%" PRId64, axis ? "," : "", tensor->shape[axis]);
  printf("]%s", tensor->data ? "=" : "");
  for (size_t i = 0; tensor->data && tensor->type == ASSAY_I64 && i < tensor->count; ++i)
    printf("%" PRId64 ";", ((const int64_t*)tensor->data)[i]);
}

static void print_node(const AssayNode* node) {
  printf("%s.%s-%" PRId64, node->domain, node->op_type, node->opset);
  for (size_t i = 0; i < node->input_count; ++i) print_tensor(node->inputs[i]);
  printf(" ->");
  for (size_t i = 0; i < node->output_count; ++i) print_tensor(node->outputs[i]);
  for (const AssayAttribute* a = node->attributes; a < node->attributes + node->attribute_count; ++a) {
    printf(" %s/%d", a->name, a->kind);
    for (size_t i = 0; i < a->count; ++i) {
      if (a->floats) printf(" %g", a->floats[i]);
      if (a->ints) printf(" %" PRId64, a->ints[i]);
      if (a->strings) printf(" %s", a->strings[i]);
      if (a->tensor) print_tensor(a->tensor);
    }
  }
  printf("\n");
}

static AssayStatus prepare(const AssayGraph* graph, void** model, char* message) {
  for (size_t i = 0; i < graph->node_count; ++i) print_node(&graph->nodes[i]);
  *model = (void*)graph;
  if (!has_fault("single") || graph->node_count == 1) return ASSAY_OK;
  strcpy(message, "one node at a time");
  return ASSAY_UNSUPPORTED_OTHER;
}

static AssayStatus run(void* model, const AssayRun* call, char* message) {
  const AssayTensor* x = ((const AssayGraph*)model)->inputs[0];
  if (has_fault("exit")) exit(0);
  if (has_fault("hang")) pause();
  if (has_fault("fail")) return memset(message, '!', ASSAY_MESSAGE_SIZE), ASSAY_FAILED;
  if (has_fault("none")) return ASSAY_OK;
  if (has_fault("rank")) return call->add_output(call, x->type, -2, x->shape) ? ASSAY_FAILED : ASSAY_OK;
  static const int64_t huge[] = {0, INT64_C(1) << 40, INT64_C(1) << 40};
  if (has_fault("huge-empty")) return call->add_output(call, x->type, 3, huge) ? ASSAY_OK : ASSAY_FAILED;
  if (has_fault("huge")) return call->add_output(call, x->type, 1, huge + 1) ? ASSAY_OK : ASSAY_FAILED;
  char* y = call->add_output(call, x->type, x->rank, x->shape);
  if (!has_fault("unwritten")) memcpy(y, call->inputs[0], x->size);
  if (has_fault("extra")) call->add_output(call, x->type, x->rank, x->shape);
  if (has_fault("overrun")) y[x->size] = 1;
  if (has_fault("scribble")) ++*(char*)call->inputs[0];
  return ASSAY_OK;
}

const AssayPlugin* assay_plugin_open(const char* const* options, char* message) {
  static const char* const native_ops[] = {"ai.assay.Stack", NULL};
  static AssayPlugin plugin = {ASSAY_PLUGIN_VERSION, "probe", "2.5", "abacus", native_ops, prepare, run, NULL};
  (void)message;
  if (options[0]) sscanf(options[0], "fault=%63s", fault);
  if (has_fault("future")) ++plugin.interface_version;
  if (has_fault("incomplete")) plugin.run = NULL;
  return &plugin;
}
