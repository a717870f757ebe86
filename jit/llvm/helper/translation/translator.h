// What the files that translate a graph into LLVM's IR share.
#pragma once

#include "jit/llvm/helper/unit.h"

typedef struct {
    Unit *unit;
    LLVMBuilderRef builder;
    const Graph *graph;
    LLVMValueRef *values;             // By node.
    LLVMBasicBlockRef *starts, *ends; // By block, since one of ours may become several of LLVM's.
    LLVMValueRef *exits;              // By state: the phi that gives its shared exit the trap's index.
    Map alias_tags;
    NodeList state_inputs;
} Translator;

// A floating node is built where it is asked for.
LLVMValueRef translator_value(Translator *translator, NodeId id);
LLVMValueRef translator_input(Translator *translator, NodeId id, uint32_t index);
// An input as an i1: whether it is nonzero.
LLVMValueRef translator_condition(Translator *translator, NodeId id, uint32_t index);
LLVMTypeRef translator_type(const Translator *translator, NodeId id);
void translator_set_alias(Translator *translator, LLVMValueRef access, uint32_t alias);
LLVMBasicBlockRef translator_add_block(Translator *translator);
void translator_branch(Translator *translator, LLVMValueRef condition, LLVMBasicBlockRef if_true,
                       LLVMBasicBlockRef if_false, double probability);

// Each of these gives the node's value, if it has one.
LLVMValueRef translate_arithmetic(Translator *translator, NodeId id);
LLVMValueRef translate_memory(Translator *translator, NodeId id);
LLVMValueRef translate_vector(Translator *translator, NodeId id);
LLVMValueRef translate_call(Translator *translator, NodeId id);

LLVMValueRef translate_object(Translator *translator, uint32_t index);
LLVMValueRef translate_thread_load(Translator *translator, LLVMTypeRef type, size_t offset);
void translate_thread_store(Translator *translator, LLVMValueRef value, size_t offset);
// Adds the function, with its entry block, and gives the graph's parameters their values.
void translate_signature(Translator *translator);
