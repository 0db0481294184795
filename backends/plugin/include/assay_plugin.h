/* The interface of a plug-in: a shared library that `assay check --backend plugin:LIB.so` checks.
 * It is C99 and C++, and there is nothing to link. A plug-in defines assay_plugin_open(), near the end.
 * All calls come from one thread of a worker process. A plug-in may print to standard output and standard error. */
#ifndef ASSAY_PLUGIN_H
#define ASSAY_PLUGIN_H

/* NOLINTBEGIN: this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It rises with every change to the structs below. Assay refuses a plug-in of a version that it does not know. */
#define ASSAY_PLUGIN_VERSION 1

/* The bytes in each `message` buffer, which holds an empty string to begin with. */
#define ASSAY_MESSAGE_SIZE 1024

/* The numbers of ONNX's TensorProto.DataType. A bool is one byte. */
typedef enum AssayType {
  ASSAY_UNKNOWN = 0,
  ASSAY_F32 = 1,
  ASSAY_U8 = 2,
  ASSAY_I8 = 3,
  ASSAY_U16 = 4,
  ASSAY_I16 = 5,
  ASSAY_I32 = 6,
  ASSAY_I64 = 7,
  ASSAY_BOOL = 9,
  ASSAY_F16 = 10,
  ASSAY_F64 = 11,
  ASSAY_U32 = 12,
  ASSAY_U64 = 13,
  ASSAY_BF16 = 16
} AssayType;

typedef enum AssayStatus {
  ASSAY_OK = 0,
  ASSAY_FAILED,  /* The plug-in's own fault: the case fails. */
  ASSAY_INVALID, /* The graph, or a value such as an index, breaks ONNX's rules. */
  /* From prepare(): the graph is beyond this plug-in, because of its... */
  ASSAY_UNSUPPORTED_OP,
  ASSAY_UNSUPPORTED_TYPE,
  ASSAY_UNSUPPORTED_ATTRIBUTE,
  ASSAY_UNSUPPORTED_SHAPE,
  ASSAY_UNSUPPORTED_OTHER
} AssayStatus;

/* Dense and row-major. Inputs and constants always have a type and a shape. So has every other tensor, unless the
 * graph is invalid or holds an operator that Assay lacks: then it has only what the model declares. */
typedef struct AssayTensor {
  const char* name;
  size_t index; /* Its place in AssayGraph.tensors. */
  AssayType type;
  int32_t rank; /* -1 if the shape is unknown. */
  const int64_t* shape;
  size_t count; /* Of elements, and */
  size_t size;  /* of bytes. Both are 0 if unknown. */
  /* Its value in every run, for a constant or a tensor that decides a shape, such as Reshape's second. Else null. */
  const void* data;
} AssayTensor;

/* The numbers of ONNX's AttributeProto.AttributeType. */
typedef enum AssayAttributeKind {
  ASSAY_FLOAT = 1,
  ASSAY_INT = 2,
  ASSAY_STRING = 3,
  ASSAY_TENSOR = 4,
  ASSAY_FLOATS = 6,
  ASSAY_INTS = 7,
  ASSAY_STRINGS = 8
} AssayAttributeKind;

/* The pointer that goes with its kind leads to `count` values. A single value is a list of one. */
typedef struct AssayAttribute {
  const char* name;
  AssayAttributeKind kind;
  size_t count;
  const float* floats;
  const int64_t* ints;
  const char* const* strings;
  const AssayTensor* tensor;
} AssayAttribute;

/* As the model has it: an attribute that it leaves at its default is absent. */
typedef struct AssayNode {
  const char* name;
  const char* domain; /* "" is ONNX's own. */
  const char* op_type;
  int64_t opset; /* Of its domain. */
  size_t input_count;
  const AssayTensor* const* inputs; /* An optional one that is left out is null, or beyond the count. */
  size_t output_count;
  const AssayTensor* const* outputs; /* The same. */
  size_t attribute_count;
  const AssayAttribute* attributes;
} AssayNode;

typedef struct AssayGraph {
  size_t tensor_count;
  const AssayTensor* tensors;
  size_t node_count;
  const AssayNode* nodes; /* Each comes after those that it reads from. */
  size_t input_count;
  const AssayTensor* const* inputs; /* Constants are not among them. */
  size_t output_count;
  const AssayTensor* const* outputs; /* One may come twice, or be an input or a constant. */
} AssayGraph;

/* One run. Its buffers are aligned to 64 bytes, and last until run() returns. */
typedef struct AssayRun {
  const void* const* inputs; /* In the order of AssayGraph.inputs. */
  /* Call it for each of AssayGraph.outputs in turn, and fill the buffer. Null if there can be no such tensor. */
  void* (*add_output)(const struct AssayRun* run, AssayType type, int32_t rank, const int64_t* shape);
  void* host; /* Assay's own. */
} AssayRun;

/* With any status but ASSAY_OK, `message` says why. */
typedef struct AssayPlugin {
  uint32_t interface_version; /* ASSAY_PLUGIN_VERSION */
  const char* name;
  const char* version; /* It and `device` go into reports, and scope known failures. Both may be null. */
  const char* device;
  /* The operators of the domain ai.assay that it takes, such as "ai.assay.Stack", ended by a null. It gets the others
   * as standard operators. May be null. */
  const char* const* native_ops;

  /* Supported, or why not. `graph` lasts until release(), and `*model` is whatever the plug-in wants back. */
  AssayStatus (*prepare)(const AssayGraph* graph, void** model, char* message);
  AssayStatus (*run)(void* model, const AssayRun* run, char* message);
  void (*release)(void* model); /* For each model that prepare() has accepted. May be null. */
} AssayPlugin;

/* Called once. `options` are the SPEC's, as in {"key=value", NULL}, and last for the call. The result must stay.
 * Null, with a message, ends the run as bad usage. */
__attribute__((visibility("default"))) const AssayPlugin* assay_plugin_open(const char* const* options, char* message);

/* Optional: define both or neither. Switches are what can be turned off without changing a right result, such as
 * fusions, threads or memory reuse. A finding names the fewest that cure it, and prefers those listed first.
 * The first function is called once, after assay_plugin_open(). Its list must stay, and both lists end with a null.
 * The second is AssayPlugin.prepare(), with these switches off for this model. */
__attribute__((visibility("default"))) const char* const* assay_plugin_switches(void);
__attribute__((visibility("default"))) AssayStatus assay_plugin_prepare_without(const char* const* switches,
                                                                                const AssayGraph* graph, void** model,
                                                                                char* message);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
